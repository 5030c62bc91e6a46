package forwarder

import (
	"math/rand/v2"
	"time"

	"github.com/calhook/calhook/internal/vendors"
)

const (
	// tryFor is counted from a message's first receive.
	tryFor = 72 * time.Hour
	// longestWait is inside the 12 hours that SQS can hide a message from its receive.
	longestWait = 11 * time.Hour
)

// The last wait repeats.
var waits = []time.Duration{5 * time.Second, 30 * time.Second, 2 * time.Minute, 10 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour}

// Wait is how long to leave an event after that attempt failed, give or take a tenth.
func Wait(attempt int) time.Duration {
	wait := waits[min(max(attempt, 1), len(waits))-1]
	return wait - wait/10 + rand.N(wait/5) //nolint:gosec // jitter
}

// nextWait makes the waits end at three days. The queue counts receives, not
// time, so it allows more than the schedule needs. If a function that was
// throttled or killed has used up those, the waits stretch.
func nextWait(attempt int, age, retryAfter time.Duration) time.Duration {
	left := tryFor - age
	wait := max(Wait(attempt), retryAfter)
	if attempt >= len(waits) {
		wait = max(wait, left/time.Duration(max(vendors.ForwardReceives-attempt, 1)))
	}
	return max(min(wait, left, longestWait), 0)
}
