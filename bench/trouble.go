package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"
)

// A trouble is one way for every service to misbehave, from the moment it is set.
type trouble struct {
	throttleUntil time.Time
	errorRate     float64
	slow          bool // every call takes 80 to 300 ms

	mu     sync.Mutex
	random *rand.Rand
	calls  int
}

// refuses answers a call with an error, or else may put off when it is due.
func (t *trouble) refuses(w http.ResponseWriter, r *http.Request, due *time.Time) bool {
	t.mu.Lock()
	t.calls++
	luck := t.random.Float64()
	t.mu.Unlock()

	var status int
	var code string
	switch {
	case time.Now().Before(t.throttleUntil):
		status, code = http.StatusBadRequest, "ThrottlingException"
	case luck < t.errorRate:
		status, code = http.StatusInternalServerError, "InternalServerError"
	case t.slow:
		*due = time.Now().Add(time.Duration(80+220*luck) * time.Millisecond)
		return false
	default:
		return false
	}
	_, _ = io.Copy(io.Discard, r.Body) // so that the connection lives on
	time.Sleep(time.Until(*due))
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"__type":%q,"message":"simulated"}`, code)
	return true
}

type condition struct {
	name string
	// Each process gets this many events. A rare refusal takes more to show.
	events, peerEvents int
	// set is called before each event.
	set func(*trouble)
}

// troubles shares a condition's events among processes that wait side by side.
func troubles() {
	table("Condition", "Receiver", "Refused", "Median", "Slowest", "Calls an event")
	for _, c := range []condition{
		{"3 s of throttling", 1, 1, func(t *trouble) { t.throttleUntil = time.Now().Add(3 * time.Second) }},
		{"30% of calls fail", sized(250, 10), sized(10, 2), func(t *trouble) { t.errorRate = 0.3 }},
		{"Every call takes 80 to 300 ms", sized(10, 2), sized(10, 2), func(t *trouble) { t.slow = true }},
	} {
		for i, who := range contenders() {
			events := c.peerEvents
			if i == 0 {
				events = c.events
			}
			lanes := make([]*lane, sized(16, 2))
			for n := range lanes {
				lanes[n] = newLane(who, events)
			}
			var running sync.WaitGroup
			for _, l := range lanes {
				running.Go(func() { l.endure(c) })
			}
			running.Wait()

			var times []float64
			refused, calls := 0, 0
			for _, l := range lanes {
				times = append(times, l.times...)
				refused += l.refused
				calls += l.calls
			}
			row(c.name, who.name, whole(refused)+" of "+whole(len(times)), ms(median(times)), ms(slices.Max(times)),
				decimal(float64(calls)/float64(len(times))))
		}
	}
}

// A lane is one warm process, with services of its own.
type lane struct {
	who      contender
	services *services
	process  *process
	payloads [][]byte
	random   *rand.Rand

	times          []float64
	refused, calls int
}

func newLane(who contender, events int) *lane {
	l := &lane{who: who, services: startServices(), random: rand.New(rand.NewPCG(random().Uint64(), 0))}
	l.process = who.start(l.services)
	l.process.accept(twoKB)
	for range events {
		l.payloads = append(l.payloads, twoKB.payload(who.vendor))
	}
	return l
}

func (l *lane) endure(c condition) {
	defer l.services.close()
	defer func() { l.process.Stop() }()
	account := direct(l.services.Server)
	for _, payload := range l.payloads {
		queued := depth(account, l.who.vendor.Name)
		t := &trouble{random: rand.New(rand.NewPCG(l.random.Uint64(), 0))}
		c.set(t)
		l.services.trouble.Store(t)
		var answer []byte
		var err error
		l.times = append(l.times, timed(func() { answer, err = l.process.Invoke(payload) }))
		if hasResult(answer, "accepted") {
			check(depth(account, l.who.vendor.Name) > queued, "%s accepted an event that is not in the queue", l.who.name)
		} else {
			l.refused++
		}
		t.mu.Lock()
		l.calls += t.calls
		t.mu.Unlock()
		if err != nil && answer == nil { // it died or timed out, and Lambda would replace it
			l.process.Stop()
			l.services.trouble.Store(nil)
			l.process = l.who.start(l.services)
		}
	}
}
