package main

import (
	"context"
	"slices"
	"time"

	"github.com/calhook/calhook/internal/ahead"
	"github.com/calhook/calhook/internal/ops/follow"
	"github.com/calhook/calhook/internal/ops/search"
	"github.com/calhook/calhook/pkg/dedupe"
)

// follow prints the latest events, oldest first, and then new ones until Ctrl-C.
func (l *listing) follow(ctx context.Context, now func() time.Time, q dedupe.Query, limit int) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	f := follow.Follower{Ledger: l.ledger, Now: now, Query: q, Seen: map[dedupe.Key]time.Time{}}
	settled := now().Add(-follow.Settled).Truncate(time.Millisecond)
	if settled.After(q.Since) {
		f.Query.Since = settled
	}
	if q.State == dedupe.Pending {
		q.Until = settled
	}

	var latest []search.Hit
	cut, err := l.newest(ctx, q, limit, func(hit search.Hit) {
		latest = append(latest, hit)
		f.Seen[hit.Key] = hit.ReceivedAt
	})
	if err != nil {
		return stoppedOrRemote(ctx, err)
	}
	if cut {
		f.Query.After = latest[len(latest)-1].Record
	}
	for _, hit := range slices.Backward(latest) {
		l.add(hit)
	}
	l.finish(cut, limit)

	return remote(f.Run(ctx, func(records []dedupe.Record) error {
		for page, err := range l.search.Run(ctx, ahead.Each([][]dedupe.Record{records})) {
			if err != nil {
				return err
			}
			for _, hit := range page.Hits {
				l.add(hit)
			}
		}
		l.table.flush()
		return nil
	}))
}
