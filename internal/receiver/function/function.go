// Package function starts a vendor's receiver inside Lambda.
package function

import (
	"context"
	"crypto/x509"
	"log/slog"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambdacontext"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/calhook/calhook/internal/receiver"
	"github.com/calhook/calhook/internal/vendors"
)

// Main serves until Lambda ends the process. A bad setting ends it at once.
func Main(v vendors.Vendor) {
	start := time.Now()
	// The first handshake would parse the root certificates, and hold up the rest.
	go func() { _, _ = x509.SystemCertPool() }()

	settings, err := receiver.LoadConfig(os.Getenv)
	Check(err)
	client := awshttp.NewBuildableClient().WithTransportOptions(freshRetries)
	sdk, err := config.LoadDefaultConfig(context.Background(), config.WithHTTPClient(client))
	Check(err)

	r := receiver.New(v, settings, sdk, receiver.LogTo(os.Stdout, lambdacontext.FunctionName))
	r.Warm(start)
	// Lambda sends one request at a time, and it mostly waits. A second thread
	// would only spend the function's share of a core looking for work.
	runtime.GOMAXPROCS(1)
	lambda.Start(r)
}

// freshRetries makes sure that a second attempt gets a new connection, since an
// idle one can die silently in a freeze. HTTP/2 would share it, and a larger
// pool could hold more like it.
func freshRetries(t *http.Transport) {
	t.MaxIdleConnsPerHost = 1
	t.Protocols = new(http.Protocols)
	t.Protocols.SetHTTP1(true)
	t.TLSClientConfig.NextProtos = nil // the SDK clones the transport, which has already offered h2
}

// Check ends a function that cannot start, with a line that says why.
func Check(err error) {
	if err != nil {
		slog.New(slog.NewJSONHandler(os.Stderr, nil)).Error("calhook cannot start", "cause", err, "stack", string(debug.Stack()))
		os.Exit(1)
	}
}
