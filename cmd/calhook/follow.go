package main

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/calhook/calhook/pkg/dedupe"
)

const (
	pollEvery = time.Second
	// lateBy is how far each poll looks back. A record can show up after later
	// ones, by the handler's budget and the index's lag.
	lateBy = 15 * time.Second
	// clockDoubt is how wrong this machine's clock may be without hiding events.
	clockDoubt = 2 * time.Minute
)

// follow prints the latest records, oldest first, and then new ones until Ctrl-C.
func (a *app) follow(ctx context.Context, ledger dedupe.Ledger, q dedupe.Query, limit int) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	advance := func(to time.Time) {
		if to.After(q.Since) {
			q.Since = to
		}
	}
	t := a.eventTable()
	shown := map[dedupe.Key]time.Time{}
	show := func(r dedupe.Record) {
		if _, repeat := shown[r.Key]; !repeat {
			addEvent(t, r)
		}
		shown[r.Key] = r.ReceivedAt
		advance(r.ReceivedAt.Add(-lateBy))
	}

	polled := time.Now()
	var latest []dedupe.Record
	cut, err := newest(ctx, ledger, q, limit, func(r dedupe.Record) { latest = append(latest, r) })
	if cut {
		q.After = latest[len(latest)-1]
		noteLimit(limit)
	}
	for _, r := range slices.Backward(latest) {
		show(r)
	}
	for err == nil {
		t.flush()
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pollEvery):
		}
		// A filter may match nothing for days, and must not make each poll longer.
		advance(polled.Add(-clockDoubt).Truncate(time.Second))
		maps.DeleteFunc(shown, func(_ dedupe.Key, at time.Time) bool { return at.Before(q.Since) })
		polled = time.Now()
		for page, pageErr := range ledger.List(ctx, q) {
			err = pageErr
			for _, r := range page {
				show(r)
			}
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}
