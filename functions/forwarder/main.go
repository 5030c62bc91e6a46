// Command forwarder is the Lambda function that posts one vendor's events to the user's app.
package main

import (
	"os"
	"time"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/calhook/calhook/internal/boot"
	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/internal/logline"
)

func main() {
	config, err := forwarder.LoadConfig(os.Getenv)
	boot.Check(err)
	// A batch makes ten calls at once.
	lambda.Start(forwarder.New(config, boot.SDK(10, time.Second), logline.New(os.Stdout)).Handle)
}
