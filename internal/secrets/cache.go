package secrets

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"golang.org/x/sync/semaphore"

	"github.com/calhook/calhook/internal/hedge"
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
	// With a key in hand, a silent service must not use up the request's time.
	refreshTimeout = 2 * time.Second
	// Secrets Manager is slower than the other two services.
	patience = 2 * hedge.Patience
)

// A Cache holds one vendor's current and previous keys.
type Cache struct {
	client      *secretsmanager.Client
	id          string
	previousFor time.Duration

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

// NewCache makes a cache that honours the previous key for previousFor after
// the current one was stored.
func NewCache(client *secretsmanager.Client, id string, previousFor time.Duration) *Cache {
	return &Cache{
		client: client, id: id, previousFor: previousFor,
		lock:    semaphore.NewWeighted(1),
		current: slot{stage: Current}, previous: slot{stage: Previous},
	}
}

// Preload reads the current key ahead of the first request. A failure is not
// remembered, so that request tries for itself.
func (c *Cache) Preload(ctx context.Context) {
	if !c.lock.TryAcquire(1) {
		return
	}
	defer c.lock.Release(1)
	if c.read(ctx, &c.current); c.current.failure != nil {
		c.current = slot{stage: Current}
	}
}

// Match reports whether a valid key satisfies signed. An error means that it
// cannot tell, because a key that might match is missing or could not be read.
func (c *Cache) Match(ctx context.Context, signed func(key string) bool) (bool, error) {
	held, err := c.get(ctx, &c.current, MaxAge)
	if err != nil {
		return false, err
	}
	if signed(held.Key) {
		return true, nil
	}

	// The secret may just have been rotated.
	current, err := c.get(ctx, &c.current, MinGap)
	if err != nil {
		return false, err
	}
	if current.Key != held.Key && signed(current.Key) {
		return true, nil
	}

	if time.Since(current.Created) > c.previousFor {
		return false, current.failure
	}
	previous, _ := c.get(ctx, &c.previous, MaxAge) // having no previous key is normal
	switch {
	case previous.Key != "" && signed(previous.Key):
		return true, nil
	case previous.failure != nil:
		return false, previous.failure
	}
	return false, current.failure
}

// get returns a slot, read again if it is older than maxAge. The error says why
// it has no key.
func (c *Cache) get(ctx context.Context, s *slot, maxAge time.Duration) (slot, error) {
	if err := c.lock.Acquire(ctx, 1); err != nil {
		err = fmt.Errorf("waiting for the secret: %w", err)
		return slot{failure: err}, err
	}
	defer c.lock.Release(1)

	gap := MinGap
	if c.current.Key == "" {
		maxAge, gap = emptyGap, emptyGap
	}
	if age(s.readAt) >= maxAge && age(s.triedAt) >= gap {
		c.read(ctx, s)
	}
	if s.failure != nil && (s.Key == "" || age(s.readAt) > holdFor) {
		return slot{failure: s.failure}, s.failure
	}
	return *s, s.Unusable
}

func (c *Cache) read(ctx context.Context, s *slot) {
	if s.Key != "" && age(s.readAt) <= holdFor {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, refreshTimeout)
		defer cancel()
	}
	stage := s.stage // an abandoned attempt must not touch the slot
	v, err := hedge.Do(ctx, patience, func(ctx context.Context) (Version, error) {
		return Read(ctx, c.client, c.id, stage)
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

// age treats a clock that jumped back as time passed.
func age(t time.Time) time.Duration { return time.Since(t).Abs() }
