// Package replay puts stored events back on their queue.
package replay

import (
	"context"
	"errors"
	"slices"

	"github.com/calhook/calhook/internal/resend"
	"github.com/calhook/calhook/pkg/dedupe"
)

// ErrNotFound is the error for an id that the ledger does not have.
var ErrNotFound = errors.New("the event is not in the ledger")

// A Replayer works on one vendor's queue.
type Replayer struct{ resend.Sender }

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
func (r Replayer) Run(ctx context.Context, p Plan, report func([]resend.Outcome)) (Plan, error) {
	send := func(records []dedupe.Record) error {
		outcomes := r.Send(context.WithoutCancel(ctx), p.ReplayID, records)
		report(outcomes)
		var failure error
		for _, o := range outcomes {
			if o.Result == resend.Failed {
				p.IDs = append(slices.Clip(p.IDs), o.ID)
				failure = o.Err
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
	q.Bodies = true
	p.Range = new(*p.Range)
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

func (r Replayer) load(ctx context.Context, vendor string, ids []string) (records []dedupe.Record, missing []resend.Outcome, err error) {
	keys := make([]dedupe.Key, len(ids))
	for i, id := range ids {
		keys[i] = dedupe.Key{Vendor: vendor, ID: id}
	}
	records, err = r.Ledger.Get(ctx, keys, true)
	for _, id := range ids {
		if !slices.ContainsFunc(records, func(r dedupe.Record) bool { return r.ID == id }) {
			missing = append(missing, resend.Outcome{ID: id, Result: resend.Skipped, Err: ErrNotFound})
		}
	}
	return records, missing, err
}
