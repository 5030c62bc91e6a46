// Package boot is how every function reads its settings, and fails to start.
package boot

import (
	"context"
	"net/http"
	"os"
	"runtime/debug"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/calhook/calhook/internal/logline"
)

// Check ends a function that cannot start, with a line that says why.
func Check(err error) {
	if err != nil {
		logline.New(os.Stderr).Error("calhook cannot start", "cause", err.Error(), "stack", string(debug.Stack()))
		os.Exit(1)
	}
}

// SDK loads the configuration of a function's AWS clients.
//
// An idle connection can die silently in a freeze, so a second attempt must get
// a new one. HTTP/2 would share the dead one, and the pool can hold up to idle
// more like it. A call with no answer after timeout fails, unless that is zero.
func SDK(idle int, timeout time.Duration) aws.Config {
	client := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConnsPerHost = idle
		t.ResponseHeaderTimeout = timeout
		t.Protocols = new(http.Protocols)
		t.Protocols.SetHTTP1(true)
		t.TLSClientConfig.NextProtos = nil // the SDK clones the transport, which has already offered h2
	})
	sdk, err := config.LoadDefaultConfig(context.Background(), config.WithHTTPClient(client))
	Check(err)
	return sdk
}
