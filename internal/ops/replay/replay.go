// Package replay puts stored events back on their queue.
package replay

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/calhook/calhook/internal/ahead"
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
	pages := r.Ledger.Index
	if p.Range.State != "" { // the index does not have it
		pages = r.Ledger.List
	}
	for page, err := range pages(ctx, p.query()) {
		if err != nil {
			return 0, err
		}
		n += len(page)
	}
	return n, nil
}

// A page is some records to send, and the ids among theirs that have none.
type page struct {
	records []dedupe.Record
	missing []string
}

var inFlight = ahead.Limit[page]{Items: 6}

// Run works through the plan, oldest first and several pages at a time, and
// reports each page's outcomes in order. It begins no more after a failure, or
// when ctx is done. A page that has begun is always completed, so on an error the
// returned plan is exactly what is left.
func (r Replayer) Run(ctx context.Context, p Plan, report func([]resend.Outcome)) (Plan, error) {
	if p.Range != nil {
		p.Range = new(*p.Range)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	replayID := p.ReplayID
	send := func(ctx context.Context, next page) (outcomes []resend.Outcome, _ error) {
		for _, id := range next.missing {
			outcomes = append(outcomes, resend.Outcome{ID: id, Result: resend.Skipped, Err: ErrNotFound})
		}
		return append(outcomes, r.Send(ctx, replayID, next.records)...), nil
	}

	var failed []string
	var failure error
	for outcomes, err := range ahead.Map(context.WithoutCancel(ctx), r.take(ctx, &p), inFlight, send) {
		if err != nil {
			failure = cmp.Or(failure, err)
			break
		}
		report(outcomes)
		for _, o := range outcomes {
			if o.Result == resend.Failed {
				failed = append(failed, o.ID)
				failure = cmp.Or(failure, o.Err)
				stop(failure)
			}
		}
	}
	p.IDs = append(failed, p.IDs...)
	return p, failure
}

// take gives the plan's pages, and moves the plan past each.
func (r Replayer) take(ctx context.Context, p *Plan) iter.Seq2[page, error] {
	return func(yield func(page, error) bool) {
		if r.takeIDs(ctx, p, yield) && p.Range != nil {
			r.takeRange(ctx, p, yield)
		}
	}
}

func (r Replayer) takeIDs(ctx context.Context, p *Plan, yield func(page, error) bool) bool {
	var keys []dedupe.Key
	for _, id := range p.IDs {
		keys = append(keys, dedupe.Key{Vendor: p.Vendor, ID: id})
	}
	for records, err := range r.Ledger.GetPages(ctx, keys) {
		err = cmp.Or(err, ctx.Err())
		if err != nil {
			yield(page{}, err)
			return false
		}
		next := page{records: records}
		for _, record := range records {
			i := slices.Index(p.IDs, record.ID)
			next.missing = append(next.missing, p.IDs[:max(i, 0)]...)
			p.IDs = p.IDs[i+1:]
		}
		if !yield(next, nil) {
			return false
		}
	}
	last := page{missing: p.IDs}
	p.IDs = nil
	return len(last.missing) == 0 || yield(last, nil)
}

func (r Replayer) takeRange(ctx context.Context, p *Plan, yield func(page, error) bool) {
	q := p.query()
	q.Bodies = true
	for records, err := range r.Ledger.List(ctx, q) {
		err = cmp.Or(err, ctx.Err())
		if err != nil {
			yield(page{}, err)
			return
		}
		last := records[len(records)-1]
		p.Range.AfterTime, p.Range.AfterID = last.ReceivedAt, last.ID
		if !yield(page{records: records}, nil) {
			return
		}
	}
}
