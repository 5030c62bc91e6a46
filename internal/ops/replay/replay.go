// Package replay puts stored events back on their queue.
package replay

import (
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/calhook/calhook/pkg/dedupe"
)

// A Result says what became of one event.
type Result string

// The results.
const (
	Replayed Result = "replayed" // sent with the replay id
	Finished Result = "finished" // it was pending, so it was sent as a first delivery
	Skipped  Result = "skipped"  // it cannot be sent, now or later
	Failed   Result = "failed"   // SQS did not take it, and a resumed run tries again
)

// An Outcome is one event's result. Err says why it was not sent or, for a
// finished event, why its record is still pending.
type Outcome struct {
	ID     string
	Result Result
	Err    error
}

// ErrNotFound is the error for an id that the ledger does not have.
var ErrNotFound = errors.New("the event is not in the ledger")

// A Replayer works on one vendor's queue.
type Replayer struct {
	Ledger   dedupe.Ledger
	SQS      *sqs.Client
	QueueURL string
	// DryRun reports what would happen, and changes nothing.
	DryRun bool
}

// Count says how many events the plan covers.
func (r Replayer) Count(ctx context.Context, p Plan) (int, error) {
	n := len(p.IDs)
	if p.Range == nil {
		return n, nil
	}
	for page, err := range r.Ledger.List(ctx, p.query()) {
		if err != nil {
			return 0, err
		}
		n += len(page)
	}
	return n, nil
}

// Run works through the plan, oldest first and a page at a time, and reports each
// page's outcomes. It stops after a page with a failure, or when ctx is done. A
// page that has begun is always completed, so on an error the returned plan is
// exactly what is left.
func (r Replayer) Run(ctx context.Context, p Plan, report func([]Outcome)) (Plan, error) {
	send := func(records []dedupe.Record) error {
		outcomes := r.sendPage(context.WithoutCancel(ctx), p.ReplayID, records)
		report(outcomes)
		var failure error
		for _, o := range outcomes {
			if o.Result == Failed {
				p.IDs, failure = append(slices.Clip(p.IDs), o.ID), o.Err
			}
		}
		return failure
	}

	for len(p.IDs) > 0 {
		n := min(len(p.IDs), dedupe.BatchSize)
		records, missing, err := r.load(ctx, p.Vendor, p.IDs[:n])
		if err != nil {
			return p, err
		}
		report(missing)
		p.IDs = p.IDs[n:]
		if err := send(records); err != nil {
			return p, err
		}
	}

	if p.Range == nil {
		return p, nil
	}
	q := p.query()
	q.Bodies, p.Range = true, new(*p.Range)
	for page, err := range r.Ledger.List(ctx, q) {
		if err != nil {
			return p, err
		}
		last := page[len(page)-1]
		p.Range.AfterTime, p.Range.AfterID = last.ReceivedAt, last.ID
		if err := send(page); err != nil {
			return p, err
		}
	}
	return p, nil
}

func (r Replayer) load(ctx context.Context, vendor string, ids []string) (records []dedupe.Record, missing []Outcome, err error) {
	keys := make([]dedupe.Key, len(ids))
	for i, id := range ids {
		keys[i] = dedupe.Key{Vendor: vendor, ID: id}
	}
	records, err = r.Ledger.Get(ctx, keys, true)
	for _, id := range ids {
		if !slices.ContainsFunc(records, func(r dedupe.Record) bool { return r.ID == id }) {
			missing = append(missing, Outcome{id, Skipped, ErrNotFound})
		}
	}
	return records, missing, err
}
