package hedge

import (
	"slices"
	"sync"
	"time"
)

const (
	// leastPatience is several times what DynamoDB and SQS normally take.
	leastPatience = 60 * time.Millisecond

	samples = 7
	lately  = time.Minute
)

// A Pace is how long one service has lately taken to answer. The zero value is
// ready for use, by any number of goroutines.
type Pace struct {
	// Least is the shortest wait before a second attempt: 60 ms if zero.
	Least time.Duration

	mu     sync.Mutex
	recent []sample
}

type sample struct {
	at   time.Time
	took time.Duration
}

func (p *Pace) record(took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.recent) == samples {
		p.recent = slices.Delete(p.recent, 0, 1)
	}
	// The wall clock, because the monotonic one may stand still in a freeze.
	p.recent = append(p.recent, sample{time.Now().Round(0), took})
}

// patience is the wait before a second attempt. It is a little over the slowest
// recent answer, unless that one was unusual.
func (p *Pace) patience() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	times := make([]time.Duration, 0, samples)
	for _, s := range p.recent {
		if time.Since(s.at) < lately {
			times = append(times, s.took)
		}
	}
	least := max(p.Least, leastPatience)
	if len(times) == 0 {
		return least
	}
	slices.Sort(times)
	median, slowest := times[(len(times)-1)/2], times[len(times)-1]
	return max(least, min(slowest+slowest/4, 2*median))
}
