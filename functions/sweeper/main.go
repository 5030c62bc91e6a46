// Command sweeper is the Lambda function that finishes pending records, once a minute.
package main

import (
	"os"
	"time"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/calhook/calhook/internal/boot"
	"github.com/calhook/calhook/internal/logline"
	"github.com/calhook/calhook/internal/sweeper"
)

func main() {
	env := boot.Environment{Getenv: os.Getenv}
	table, bucket, queues := env.Required("TABLE_NAME"), env.Get("BUCKET"), env.Pairs("QUEUE_URLS")
	boot.Check(env.Err())
	lambda.Start(sweeper.New(boot.SDK(2, 2*time.Second), table, bucket, queues, logline.New(os.Stdout)).Run)
}
