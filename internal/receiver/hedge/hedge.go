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
	"slices"
	"time"
)

// The bounds on the load that one call puts on a service in trouble.
const (
	maxAttempts = 20
	maxInFlight = 3
)

// The pause after a failure doubles from the first to the longest, which
// spreads the attempts over eight seconds.
const (
	firstPause   = 30 * time.Millisecond
	longestPause = 750 * time.Millisecond
)

// After the second attempt, silence means a slow service, not a lone stall.
const (
	silenceFactor  = 8
	longestSilence = 2 * time.Second
)

// An attempt is one try of the call.
type attempt[T any] struct {
	cancel context.CancelFunc
	value  T
	err    error
	took   time.Duration
}

// Do returns the first success. It gives up on an error that cannot pass, after
// 20 attempts, or when ctx is done. Attempts still running are cancelled.
//
// Extra is how much longer than usual this call should take, as an upload does.
func Do[T any](ctx context.Context, pace *Pace, extra time.Duration, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan *attempt[T], maxAttempts)
	running := []*attempt[T]{start(ctx, call, ended)}
	started := 1
	silence := pace.patience() + extra
	pause := firstPause
	next := time.NewTimer(silence)
	defer next.Stop()

	var none T
	var lastErr error
	for {
		select {
		case a := <-ended:
			if a.err == nil {
				pace.record(a.took - extra)
				return a.value, nil
			}
			i := slices.Index(running, a)
			if i < 0 { // it was cancelled to make room
				continue
			}
			running = slices.Delete(running, i, i+1)
			lastErr = a.err
			if !canPass(a.err) || (started == maxAttempts && len(running) == 0) {
				return none, a.err
			}
			next.Reset(jitter(pause))
			pause = min(2*pause, longestPause)

		case <-next.C:
			if started == maxAttempts {
				continue
			}
			if len(running) == maxInFlight {
				// The older ones are nearer to an answer, if one is coming.
				running[maxInFlight-1].cancel()
				running = running[:maxInFlight-1]
			}
			running = append(running, start(ctx, call, ended))
			started++
			silence = min(silenceFactor*silence, longestSilence)
			next.Reset(silence)

		case <-ctx.Done():
			return none, fmt.Errorf("no answer in time: %w", cmp.Or(lastErr, ctx.Err()))
		}
	}
}

func start[T any](ctx context.Context, call func(context.Context) (T, error), ended chan<- *attempt[T]) *attempt[T] {
	ctx, cancel := context.WithCancel(ctx) //nolint:gosec // Do cancels the parent
	a := &attempt[T]{cancel: cancel}
	go func() {
		defer func() { ended <- a }()
		// A panic on this goroutine would end the process, with no answer given.
		defer Recover(&a.err)
		began := time.Now()
		a.value, a.err = call(ctx)
		a.took = time.Since(began)
	}()
	return a
}

// jitter takes off up to a half, so that processes do not retry in step.
func jitter(pause time.Duration) time.Duration {
	return pause - rand.N(pause/2) //nolint:gosec // not a secret
}
