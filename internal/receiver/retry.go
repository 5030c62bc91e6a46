package receiver

import (
	"context"
	"time"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/receiver/gateway"
)

// retryTimeout is for an operator's connection, with no vendor waiting.
const retryTimeout = time.Minute

// A soleKey is a keyring of one.
type soleKey string

func (k soleKey) Match(_ context.Context, signed func(key string) bool) (bool, error) {
	return signed(string(k)), nil
}

// Retry takes a kept request through the pipeline again. Its timestamp is judged
// as of its arrival, so only key, the current secret, may have signed it: anyone
// with a leaked old one could have had a request kept.
//
// The operator who retries an id_mismatch vouches for its id.
func (r *Receiver) Retry(ctx context.Context, kept bucket.Refused, key string) *Report {
	ctx, cancel := context.WithTimeout(ctx, retryTimeout)
	defer cancel()
	a := arrival{
		Request: gateway.Request{Header: kept.Header.Clone(), Body: kept.Body},
		at:      kept.At(),
		keys:    soleKey(key),
		vouched: kept.Result == string(answer.IDMismatch),
	}
	if a.vouched {
		a.Header.Del(r.vendor.EchoHeader)
	}
	report := &Report{Vendor: r.vendor.Name, Started: time.Now()}
	reply, err := r.receive(ctx, a, report)
	report.finish(r.vendor, reply, err)
	return report
}
