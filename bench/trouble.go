package main

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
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
	name   string
	events int
	// set is called before each event.
	set func(*trouble)
}

var conditions = []condition{
	{"3 s of throttling", 10, func(t *trouble) { t.throttleUntil = time.Now().Add(3 * time.Second) }},
	{"30% of calls fail", 500, func(t *trouble) { t.errorRate = 0.3 }},
	{"Every call takes 80 to 300 ms", 50, func(t *trouble) { t.slow = true }},
}

// troubles gives each contender services of its own, so that all can wait at once.
func troubles() {
	table("Condition", "Receiver", "Refused", "Median", "Calls an event")
	for _, c := range conditions {
		all := contenders()
		rows := make([][]any, len(all))
		var running sync.WaitGroup
		for i, contender := range all {
			payloads := make([][]byte, c.events+1)
			for n := range payloads {
				payloads[n] = twoKB.payload(contender.vendor)
			}
			running.Go(func() { rows[i] = endure(contender, c, payloads) })
		}
		running.Wait()
		for _, cells := range rows {
			row(cells...)
		}
	}
}

func endure(who contender, c condition, payloads [][]byte) []any {
	s := startServices()
	defer s.close()
	p := who.start(s)
	defer func() { p.Stop() }()
	p.invoke(payloads[0], "accepted")

	random := rand.New(rand.NewPCG(*seed, 1))
	refused, calls := 0, 0
	var times []float64
	for _, payload := range payloads[1:] {
		t := &trouble{random: rand.New(rand.NewPCG(random.Uint64(), 0))}
		c.set(t)
		s.trouble.Store(t)
		var answer []byte
		var err error
		times = append(times, timed(func() { answer, err = p.Invoke(payload) }))
		if !bytes.Contains(answer, []byte(`\"accepted\"`)) {
			refused++
		}
		t.mu.Lock()
		calls += t.calls
		t.mu.Unlock()
		if err != nil && answer == nil { // it died or timed out, and Lambda would replace it
			p.Stop()
			s.trouble.Store(nil)
			p = who.start(s)
		}
	}
	return []any{c.name, who.name, fmt.Sprintf("%d of %d", refused, c.events), ms(median(times)), fmt.Sprintf("%.2f", float64(calls)/float64(c.events))}
}
