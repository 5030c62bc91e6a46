package main

import (
	"context"
	"slices"
	"time"

	"github.com/calhook/calhook/internal/ops/follow"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/pkg/dedupe"
)

// follow prints the latest records, oldest first, and then new ones until Ctrl-C.
func (a *app) follow(ctx context.Context, s *stack.Stack, q dedupe.Query, limit int) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	f := follow.Follower{Ledger: s.Ledger, Now: s.Now, Query: q, Seen: map[dedupe.Key]time.Time{}}
	settled := s.Now().Add(-follow.Settled).Truncate(time.Millisecond)
	if settled.After(q.Since) {
		f.Query.Since = settled
	}
	if q.State == dedupe.Pending {
		q.Until = settled
	}

	var latest []dedupe.Record
	cut, err := newest(ctx, s.Ledger, q, limit, func(r dedupe.Record) {
		latest = append(latest, r)
		f.Seen[r.Key] = r.ReceivedAt
	})
	if err != nil {
		return stoppedOrRemote(ctx, err)
	}
	if cut {
		f.Query.After = latest[len(latest)-1]
		noteLimit(limit)
	}
	t := a.eventTable()
	show := func(records []dedupe.Record) {
		for _, r := range records {
			addEvent(t, r)
		}
		t.flush()
	}
	slices.Reverse(latest)
	show(latest)
	return remote(f.Run(ctx, show))
}
