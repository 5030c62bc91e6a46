package sweeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/calhook/calhook/internal/logline"
	"github.com/calhook/calhook/internal/resend"
	"github.com/calhook/calhook/pkg/dedupe"
)

const (
	// recentFor is SQS's window, in which finishing an event cannot repeat it.
	recentFor = 5 * time.Minute
	// lookAgainAfter outlasts a write that lands late, and a lagging index.
	lookAgainAfter = 15 * time.Minute

	finishTimeout = 10 * time.Second
	atOnce        = 16

	// These keep a Place well inside an item.
	maxStuck = 500
	maxLost  = 100
)

// A sweep is one run for one vendor.
type sweep struct {
	vendor string
	sender resend.Sender
	log    *slog.Logger

	mu    sync.Mutex // for Stuck, Lost and lost, while records are being finished
	place Place
	lost  int
}

// run does the most urgent work first. A part that fails holds up no other.
func (s *sweep) run(ctx context.Context) error {
	s.place.Ran = time.Now().UTC()
	s.place.extend(s.place.Ran.Add(-Every).Truncate(time.Millisecond))
	stuck := slices.Clone(s.place.Stuck)

	err := cmp.Or(s.sweepNext(ctx), s.finishAll(ctx, stuck), s.lookAgain(ctx))
	for err == nil && len(s.place.Backlog) > 0 {
		err = s.sweepNext(ctx)
	}
	switch {
	case err != nil:
		return fmt.Errorf("it is behind: %w", err)
	case len(s.place.Stuck)+s.lost > 0:
		return fmt.Errorf("%d records are stuck, and %d had no body to send", len(s.place.Stuck), s.lost)
	}
	return nil
}

// sweepNext takes the first span of the backlog, as far as it can.
func (s *sweep) sweepNext(ctx context.Context) error {
	if len(s.place.Backlog) == 0 {
		return nil
	}
	left := &s.place.Backlog[0]
	done := Span{Since: left.Since, Until: left.Since}
	defer func() {
		if done.Since < done.Until && time.Since(time.UnixMilli(done.Until)) < lookAgainAfter {
			s.place.Swept = append(s.place.Swept, done)
		}
	}()

	for entries, err := range s.sender.Ledger.Index(ctx, left.query(s.vendor)) {
		if err != nil {
			return err
		}
		ids, err := s.unconfirmed(ctx, entries)
		if err != nil {
			return err
		}
		err = s.finishAll(ctx, ids)
		if err != nil {
			return err
		}
		done.Digest += digest(entries)
		done.Until = entries[len(entries)-1].ReceivedAt.UnixMilli()
		left.Since = done.Until
	}
	done.Until = left.Until
	s.place.Backlog = s.place.Backlog[1:]
	return nil
}

func (s *sweep) unconfirmed(ctx context.Context, entries []dedupe.Record) (ids []string, err error) {
	keys := make([]dedupe.Key, len(entries))
	for i, e := range entries {
		keys[i] = e.Key
	}
	keys, err = s.sender.Ledger.Unconfirmed(ctx, keys)
	for _, k := range keys {
		ids = append(ids, k.ID)
	}
	return ids, err
}

// lookAgain catches a record that reached the index only after its span was
// swept. It reads just the index, and sweeps a span again only if that changed.
func (s *sweep) lookAgain(ctx context.Context) error {
	for _, span := range slices.Clone(s.place.Swept) {
		if time.Since(time.UnixMilli(span.Until)) < lookAgainAfter {
			continue
		}
		var now uint32
		for entries, err := range s.sender.Ledger.Index(ctx, span.query(s.vendor)) {
			if err != nil {
				return err
			}
			now += digest(entries)
		}
		s.place.Swept = slices.DeleteFunc(s.place.Swept, func(other Span) bool { return other == span })
		if now != span.Digest {
			s.place.Backlog = append(s.place.Backlog, Span{Since: span.Since, Until: span.Until})
		}
	}
	return nil
}

func digest(entries []dedupe.Record) (sum uint32) {
	for _, e := range entries {
		sum += crc32.ChecksumIEEE(fmt.Append(nil, e.ID, e.ReceivedAt.UnixMilli()))
	}
	return sum
}

// finishAll takes each record by itself. It fails only if it cannot remember a failure.
func (s *sweep) finishAll(ctx context.Context, ids []string) error {
	var finishing errgroup.Group
	finishing.SetLimit(atOnce)
	for _, id := range ids {
		finishing.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return s.note(s.finish(ctx, id))
		})
	}
	return finishing.Wait()
}

// finish gives an outcome with no result if there was nothing to do.
func (s *sweep) finish(ctx context.Context, id string) resend.Outcome {
	ctx, cancel := context.WithTimeout(ctx, finishTimeout)
	defer cancel()
	records, err := s.sender.Ledger.Get(ctx, []dedupe.Key{{Vendor: s.vendor, ID: id}}, true)
	if err != nil {
		return resend.Outcome{ID: id, Result: resend.Failed, Err: err}
	}
	// A vendor's retry gives a record a new time, and so a later turn.
	if len(records) == 0 || records[0].State != dedupe.Pending || !records[0].ReceivedAt.Before(s.place.Through) {
		return resend.Outcome{ID: id}
	}
	return s.sender.Send(ctx, "", records)[0]
}

func (s *sweep) note(o resend.Outcome) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	isThis := func(id string) bool { return id == o.ID }
	s.place.Stuck = slices.DeleteFunc(s.place.Stuck, isThis)
	if o.Err == nil {
		if o.Result == resend.Finished {
			s.log.Info("finished a pending record", "event_id", o.ID)
		}
		return nil
	}

	s.log.Error("cannot finish a pending record", "event_id", o.ID, "cause", logline.Cause(o.Err))
	switch {
	case o.Result == resend.Skipped:
		s.lost++
		lost := append(slices.DeleteFunc(s.place.Lost, isThis), o.ID)
		s.place.Lost = lost[max(0, len(lost)-maxLost):]
	case len(s.place.Stuck) < maxStuck:
		s.place.Stuck = append(s.place.Stuck, o.ID)
	default:
		return errors.New("too many records are stuck")
	}
	return nil
}
