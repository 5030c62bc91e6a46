// Package function starts a vendor's receiver inside Lambda.
package function

import (
	"crypto/x509"
	"os"
	"runtime"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambdacontext"

	"github.com/calhook/calhook/internal/boot"
	"github.com/calhook/calhook/internal/receiver"
	"github.com/calhook/calhook/internal/vendors"
)

// Main serves until Lambda ends the process. A bad setting ends it at once.
func Main(v vendors.Vendor) {
	start := time.Now()
	// The first handshake would parse the root certificates, and hold up the rest.
	go func() { _, _ = x509.SystemCertPool() }()

	settings, err := receiver.LoadConfig(os.Getenv)
	boot.Check(err)
	// A second attempt must not find another idle connection, and hedge does the timing.
	sdk := boot.SDK(1, 0)

	r := receiver.New(v, settings, sdk, receiver.LogTo(os.Stdout, lambdacontext.FunctionName))
	r.Warm(start)
	// Lambda sends one request at a time, and it mostly waits. A second thread
	// would only spend the function's share of a core looking for work.
	runtime.GOMAXPROCS(1)
	lambda.Start(r)
}
