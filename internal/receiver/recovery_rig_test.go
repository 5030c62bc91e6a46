package receiver_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/ops/refused"
	"github.com/calhook/calhook/internal/ops/refused/retry"
	"github.com/calhook/calhook/internal/receiver"
	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/sweeper"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

// Sizes of body that need the bucket for the record, and for the message too.
const (
	large   = 351 << 10
	largest = 1025 << 10
)

// sized is a signed event of about that many bytes.
func (r *rig) sized(id string, size int) gateway.Request {
	event := vendors.Event{ID: id, Type: r.vendor.SampleType}
	body := fmt.Appendf(nil, `{"pad":"%s",%s`, strings.Repeat("x", size), r.vendor.Sample(event, time.Unix(0, 0))[1:])
	return testkit.Sign(r.vendor, vendors.Delivery{Event: event, Body: body, At: time.Now(), Secrets: []string{r.secret}})
}

// sweep runs a sweeper once, over a network of its own.
func (r *rig) sweep(network *testkit.Network) error {
	network.Handler = r.standIn
	queues := map[string]string{r.vendor.Name: r.QueueURL(r.vendor.Name)}
	return sweeper.New(network.SDK(), standin.Table, standin.Bucket, queues, slog.New(slog.DiscardHandler)).Run(context.Background())
}

func (r *rig) retrier(key string) retry.Retrier {
	shelf := refused.Shelf{Bucket: r.Bucket, Vendors: vendors.List{r.vendor}, Keys: map[string]string{r.vendor.Name: key}}
	return retry.Retrier{Vendor: r.vendor, Shelf: shelf, Receiver: receiver.New(r.vendor, r.config, r.start().SDK(), nil)}
}

// retryAll is "calhook refused retry VENDOR --yes". It returns the results.
func (r *rig) retryAll(key string) (results []string) {
	retrier := r.retrier(key)
	selection := testkit.Must(retrier.Select(context.Background(), refused.Filter{}))
	for o := range retrier.Run(context.Background(), selection.Requests) {
		results = append(results, string(o.Answer.Result))
	}
	return results
}

// kept lists the refused requests, newest first.
func (r *rig) kept() []refused.Request {
	return testkit.Must(r.retrier(r.secret).Shelf.Latest(context.Background(), time.Time{}, 1000))
}
