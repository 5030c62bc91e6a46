// Package hedge repeats a call that failed or is slow to answer.
//
// A timeout would have to be short to make a stall cheap, and long to let a
// slow service succeed. So a slow attempt is left running, another starts beside
// it, and the first success wins. The call must be safe to repeat and to overlap.
package hedge

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	// Attempts bounds the load on a service in trouble. It is the SDK's default.
	Attempts = 3

	// Patience is how long to wait on a small call before the second attempt:
	// several times what the three services normally take.
	Patience = 60 * time.Millisecond

	pause   = 15 * time.Millisecond // after the first failure, plus as much again at random
	backoff = 8                     // the third attempt waits this many times longer
)

// Do returns the first success, or an error once every attempt has failed or
// ctx is done. Attempts still running are cancelled.
func Do[T any](ctx context.Context, patience time.Duration, call func(context.Context) (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcomes := make(chan outcome, Attempts)
	attempt := func() {
		var o outcome
		defer func() {
			// A panic on this goroutine would end the process, with no answer given.
			if p := recover(); p != nil {
				o.err = fmt.Errorf("panic: %v", p)
			}
			outcomes <- o
		}()
		o.value, o.err = call(ctx)
	}

	var none T
	var lastErr error
	go attempt()
	next := time.NewTimer(patience)
	defer next.Stop()
	started, failed, scale := 1, 0, time.Duration(1)
	for {
		select {
		case o := <-outcomes:
			if o.err == nil {
				return o.value, nil
			}
			lastErr = o.err
			if failed++; failed == Attempts {
				return none, lastErr
			}
			next.Reset(scale * (pause + rand.N(pause))) //nolint:gosec // jitter
		case <-next.C:
			if started < Attempts {
				go attempt()
				started, scale = started+1, scale*backoff
				next.Reset(scale * patience)
			}
		case <-ctx.Done():
			return none, fmt.Errorf("no answer in time: %w", cmp.Or(lastErr, ctx.Err()))
		}
	}
}
