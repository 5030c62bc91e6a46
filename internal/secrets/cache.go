package secrets

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/calhook/calhook/internal/receiver/hedge"
)

const (
	// MaxAge is how long a value is used before it is read again.
	MaxAge = 5 * time.Minute
	// MinGap is the least time between reads, whatever the requests ask for.
	MinGap = 5 * time.Second
	// holdFor is how long a value serves while reads fail.
	holdFor = time.Hour

	// With no key at all every delivery is refused, so look again sooner.
	emptyGap = time.Second
	// With the right key in hand, a failing service must not use up the request's time.
	refreshShare = 4
)

// A Cache holds one vendor's current and previous keys.
type Cache struct {
	store Store
	pace  hedge.Pace

	lock              *semaphore.Weighted // a mutex that honours a deadline
	current, previous slot
}

// A slot is the last that was learned of one stage.
type slot struct {
	Version
	stage   string
	readAt  time.Time // the last answer
	triedAt time.Time // the last answer or failure
	failure error     // set if that was a failure
}

// NewCache makes an empty cache.
func NewCache(store Store) *Cache {
	return &Cache{
		store:    store,
		pace:     hedge.Pace{Least: 120 * time.Millisecond}, // it is slower than the other services
		lock:     semaphore.NewWeighted(1),
		current:  slot{stage: Current},
		previous: slot{stage: Previous},
	}
}

// Preload reads the current key ahead of the first request. A failure is not
// remembered, so that request tries for itself.
func (c *Cache) Preload(ctx context.Context) {
	if !c.lock.TryAcquire(1) {
		return
	}
	defer c.lock.Release(1)
	c.read(ctx, &c.current)
	if c.current.failure != nil {
		c.current = slot{stage: Current}
	}
}

// Match reports whether a valid key satisfies signed. An error means that it
// cannot tell, because a key that might match is missing or could not be read.
func (c *Cache) Match(ctx context.Context, signed func(key string) bool) (bool, error) {
	err := c.lock.Acquire(ctx, 1)
	if err != nil {
		return false, fmt.Errorf("waiting for the secret: %w", err)
	}
	defer c.lock.Release(1)

	// After a mismatch, the secret may just have been rotated.
	gap := MinGap
	if c.current.Key == "" {
		gap = emptyGap
	}
	if c.try(ctx, &c.current, gap, signed) {
		return true, nil
	}
	if c.current.expired() || !time.Now().Before(c.store.periodEnd(c.current.Version)) {
		return false, cmp.Or(c.current.failure, c.current.Unusable)
	}

	// Just after a put, the previous stage may still be moved, or read as it was.
	gap = MaxAge
	if c.previous.readAt.Sub(c.current.Created) < unsettled {
		gap = MinGap
	}
	matched := c.try(ctx, &c.previous, gap, signed)
	if matched && time.Now().Before(c.store.PreviousUntil(Pair{c.current.Version, c.previous.Version})) {
		return true, nil
	}
	return false, cmp.Or(c.previous.failure, c.current.failure, c.current.Unusable)
}

// try reports whether a stage's key satisfies signed. It reads the stage again
// if the key in hand does and is MaxAge old, or does not and is gap old.
func (c *Cache) try(ctx context.Context, s *slot, gap time.Duration, signed func(key string) bool) bool {
	held := s.key()
	matched := held != "" && signed(held)
	maxAge := gap
	if matched {
		maxAge = MaxAge
	}
	if age(s.readAt) < maxAge || age(s.triedAt) < min(gap, MinGap) {
		return matched
	}

	if deadline, ok := ctx.Deadline(); ok && matched {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/refreshShare)
		defer cancel()
	}
	c.read(ctx, s)
	if s.key() == held {
		return matched
	}
	return s.key() != "" && signed(s.key())
}

func (c *Cache) read(ctx context.Context, s *slot) {
	stage := s.stage // an abandoned attempt must not touch the slot
	v, err := hedge.Do(ctx, &c.pace, 0, func(ctx context.Context) (Version, error) {
		return c.store.Read(ctx, stage)
	})
	// The wall clock, because the monotonic one may stand still while Lambda
	// freezes the process.
	s.triedAt, s.failure = time.Now().Round(0), err
	if err != nil {
		return
	}
	if stage == Current && v.ID != s.ID {
		c.previous = slot{stage: Previous}
	}
	s.Version, s.readAt = v, s.triedAt
}

func (s *slot) expired() bool { return age(s.readAt) > holdFor }

func (s *slot) key() string {
	if s.expired() {
		return ""
	}
	return s.Key
}

// age treats a clock that jumped back as time passed.
func age(t time.Time) time.Duration { return time.Since(t).Abs() }
