// Package follow watches the ledger for new events.
package follow

import (
	"context"
	"maps"
	"time"

	"github.com/calhook/calhook/pkg/dedupe"
)

const (
	pollEvery = time.Second
	// Settled is the age by which a record is in the index, and its receiver has
	// answered. A younger one may show up after later ones, or be merely in flight.
	Settled = 15 * time.Second
)

// A Follower reads each new record from the table about once. It reads the index
// twice: at once, and when that stretch of time has settled.
type Follower struct {
	Ledger dedupe.Ledger
	// Query's Since is where to start.
	Query dedupe.Query
	// Now is AWS's clock, which may not be this machine's.
	Now func() time.Time
	// Seen has the records that need no visit, with their times.
	Seen map[dedupe.Key]time.Time
}

// Run visits each batch of new records, oldest first, until ctx is done. With a
// state of pending it waits until they have settled, and so gives only stuck ones.
func (f Follower) Run(ctx context.Context, visit func([]dedupe.Record) error) error {
	settled, newest := f.Query.Since, f.Query.Since
	if f.Seen == nil {
		f.Seen = map[dedupe.Key]time.Time{}
	}
	for {
		var err error
		until := f.Now().Add(-Settled).Truncate(time.Millisecond)
		if until.After(settled) {
			_, err = f.poll(ctx, settled, until, visit)
			settled = until
			maps.DeleteFunc(f.Seen, func(_ dedupe.Key, at time.Time) bool { return at.Before(settled) })
		}
		if err == nil && f.Query.State != dedupe.Pending {
			newest, err = f.poll(ctx, latest(newest, settled), time.Time{}, visit)
		}
		if err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pollEvery):
		}
	}
}

// poll returns the time just after the last record in the range.
func (f Follower) poll(ctx context.Context, since, until time.Time, visit func([]dedupe.Record) error) (time.Time, error) {
	q := f.Query
	q.Since, q.Until = since, until
	for entries, err := range f.Ledger.Index(ctx, q) {
		if err != nil {
			return since, err
		}
		var keys []dedupe.Key
		for _, e := range entries {
			if _, seen := f.Seen[e.Key]; !seen {
				keys = append(keys, e.Key)
			}
			since = e.ReceivedAt.Add(time.Millisecond)
		}
		records, err := f.Ledger.Get(ctx, keys, q.Bodies)
		if err != nil {
			return since, err
		}
		var wanted []dedupe.Record
		for _, r := range records {
			if q.State == "" || r.State == q.State {
				f.Seen[r.Key] = r.ReceivedAt
				wanted = append(wanted, r)
			}
		}
		err = visit(wanted)
		if err != nil {
			return since, err
		}
	}
	return since, nil
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
