package follow

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/pkg/dedupe"
	"github.com/calhook/calhook/pkg/message"
)

// Attempts at a copy are enough to outlast an app that is restarting.
const Attempts = 6

// A Listener posts a copy of each new event to an app.
type Listener struct {
	Follower
	Bucket bucket.Bucket
	To     forwarder.Destination
	// Report hears of each attempt, on any goroutine.
	Report func(r dedupe.Record, attempt int, reply forwarder.Reply)
}

// Run goes on until ctx is done.
func (l Listener) Run(ctx context.Context) error {
	var posting errgroup.Group
	posting.SetLimit(10) // as in a batch
	l.Query.Bodies = true
	l.Query.PageSize = 10
	err := l.Follower.Run(ctx, func(records []dedupe.Record) error {
		for _, r := range records {
			posting.Go(func() error {
				l.post(ctx, r)
				return nil
			})
		}
		return nil
	})
	_ = posting.Wait() // none returns an error
	return err
}

func (l Listener) post(ctx context.Context, r dedupe.Record) {
	body, err := l.Bucket.Body(ctx, r)
	if err != nil {
		l.Report(r, Attempts, forwarder.Reply{Problem: err.Error()})
		return
	}
	m := message.Message{Vendor: r.Vendor, EventID: r.ID, EventType: r.Type, Body: body}
	for attempt := 1; ; attempt++ {
		reply := l.To.Post(ctx, m, attempt)
		if ctx.Err() != nil {
			return
		}
		l.Report(r, attempt, reply)
		if reply.Problem == "" || attempt == Attempts {
			return
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(forwarder.Wait(attempt), forwarder.LocalWait)):
		}
	}
}
