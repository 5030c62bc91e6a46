package forwarder_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/pkg/message"
	"github.com/calhook/calhook/pkg/verify"
)

func signedBy(p post, secret string) bool {
	return verify.Standard.VerifyRequest(p.header, p.body, p.at, 0, secret) == nil
}

func TestTheRequest(t *testing.T) {
	run(t, func(r *rig) {
		r.destination.HeaderName, r.destination.HeaderValue = "Authorization", "Bearer a%b"
		testkit.Check(r.t, r.store.Write(r.t.Context(), r.destination))
		body := fmt.Appendf(nil, `{"a":"%s"}`, strings.Repeat("ë", 2<<20-4))
		r.enqueue(message.Message{EventID: "Zoë 100%", EventType: "orders/create", Body: body})
		r.enqueue(message.Message{EventID: "Zoë 100%", ReplayID: "rp_1"})
		r.app = answer(500)
		testkit.Check(r.t, r.poll())
		r.app = answer(204)
		r.pollFor(time.Minute, time.Second)

		var got []string
		for _, p := range r.posts {
			h := p.header
			got = append(got, fmt.Sprintln(h["Calhook-Attempt"], h["Calhook-Event-Type"], h["Calhook-Replay-Id"], h.Get("Webhook-Id") == r.posts[0].header.Get("Webhook-Id")))
			if !signedBy(p, r.destination.Secret) || h.Get("Calhook-Vendor")+" "+h.Get("Calhook-Event-Id")+" "+h.Get("Authorization") != "calberry Zo%C3%AB%20100%25 Bearer a%b" {
				r.t.Errorf("got %v", h)
			}
		}
		// The replay waits for its event, since they are one group.
		if want := "[1] [orders/create] [] true\n[2] [orders/create] [] true\n[2] [] [rp_1] false\n"; strings.Join(got, "") != want || !bytes.Equal(r.posts[1].body, body) {
			r.t.Errorf("got %q", got)
		}
		if s := r.status("Zoë 100%"); s.State != forwarder.Delivered || s.Code != 204 || s.ReplayID != "rp_1" || s.Problem != "" {
			r.t.Errorf("the status is %+v", s)
		}
	})
}

func TestThreeDaysAndThenADeadLetter(t *testing.T) {
	run(t, func(r *rig) {
		r.app = answer(503)
		r.enqueue(message.Message{EventID: "ev"})
		r.pollFor(5*time.Minute, time.Second)
		if s := r.status("ev"); s.State != forwarder.Waiting || s.Attempts != 4 || time.Until(s.Next) < 5*time.Minute {
			r.t.Errorf("the status is %+v", s)
		}
		r.pollFor(71*time.Hour+50*time.Minute, time.Minute)
		if n := len(r.Drain("calberry-dead")); n != 0 {
			r.t.Fatal("it gave up early")
		}
		r.pollFor(time.Hour, time.Minute)

		schedule := []time.Duration{5 * time.Second, 30 * time.Second, 2 * time.Minute, 10 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour}
		distinct := map[time.Duration]bool{}
		for i := range len(r.posts) - 1 {
			got, want := r.posts[i+1].at.Sub(r.posts[i].at), schedule[min(i, 6)]
			distinct[got] = true
			if got < want*9/10 || got > want*11/10+min(want/4, time.Minute)+time.Second {
				r.t.Errorf("wait %d was %s, want about %s", i+1, got, want)
			}
		}
		tried := r.posts[len(r.posts)-1].at.Sub(r.posts[0].at)
		if tried < 69*time.Hour || tried > 72*time.Hour || len(distinct) < 12 || len(r.Drain("calberry-dead")) != 1 {
			r.t.Errorf("%d attempts over %s, with %d different waits", len(r.posts), tried, len(distinct))
		}
		if s := r.status("ev"); s.State != forwarder.Dead || s.Attempts != len(r.posts) || s.Problem != "the app answered 503" {
			r.t.Errorf("the status is %+v", s)
		}
	})
}

// Lambda receives a message even when it is too throttled to run the function.
func TestWastedReceivesDoNotShortenTheThreeDays(t *testing.T) {
	run(t, func(r *rig) {
		r.app = answer(503)
		r.enqueue(message.Message{EventID: "ev"})
		r.timeout = 0
		r.pollFor(45*5*time.Minute, 5*time.Minute)
		r.timeout = 45 * time.Second
		r.pollFor(61*time.Hour, 5*time.Minute)
		r.app = answer(200)
		r.pollFor(8*time.Hour, 5*time.Minute)
		if s := r.status("ev"); s.State != forwarder.Delivered {
			r.t.Errorf("the status is %+v", s)
		}
	})
}

func TestRetryAfterOnlyLengthens(t *testing.T) {
	for header, want := range map[string]time.Duration{
		"120": 2 * time.Minute, "Sat, 01 Jan 2000 01:00:00 GMT": time.Hour, "999999": 11 * time.Hour,
		"1": 5 * time.Second, "-3": 5 * time.Second, "soon": 5 * time.Second,
	} {
		run(t, func(r *rig) {
			r.app = answer(429, "Retry-After", header)
			r.enqueue(message.Message{EventID: "ev"})
			testkit.Check(r.t, r.poll())
			r.pollFor(want-time.Second, want/4)
			time.Sleep(want + time.Second - time.Since(r.posts[0].at))
			early := len(r.posts)
			testkit.Check(r.t, r.poll())
			if early != 1 || len(r.posts) != 2 {
				r.t.Errorf("%s: %d attempts before %s, and %d after", header, early, want, len(r.posts))
			}
		})
	}
}

func TestASlowEventHoldsUpNoOther(t *testing.T) {
	for timeout, gaveUpAfter := range map[time.Duration]time.Duration{45 * time.Second: 30 * time.Second, 10 * time.Second: 7 * time.Second} {
		run(t, func(r *rig) {
			r.timeout = timeout
			r.app = func(_ http.ResponseWriter, request *http.Request) {
				if request.Header.Get("Calhook-Event-Id") == "0" {
					<-request.Context().Done()
				}
			}
			for i := range 10 {
				r.enqueue(message.Message{EventID: fmt.Sprint(i)})
			}
			start := time.Now()
			testkit.Check(r.t, r.poll())
			if took := time.Since(start); took < gaveUpAfter-time.Second || took > gaveUpAfter || len(r.posts) != 10 || !r.posts[9].at.Equal(start) {
				r.t.Errorf("%d posts in %s", len(r.posts), took)
			}
			time.Sleep(6 * time.Second)
			if left := r.Drain("calberry"); len(left) != 1 || left[0].EventID != "0" {
				r.t.Errorf("the queue has %v", left)
			}
		})
	}
}

func TestEveryCallToAWSBrokenEveryWay(t *testing.T) {
	for _, call := range []string{"secret", "GetObject", "ChangeMessageVisibility", "confirm"} {
		for _, fault := range testkit.Faults {
			t.Run(call+"/"+string(fault), func(t *testing.T) {
				run(t, func(r *rig) { breakCall(r, call, fault) })
			})
		}
	}
}

func breakCall(r *rig, call string, fault testkit.Fault) {
	r.enqueue(message.Message{EventID: "good"})
	r.enqueue(message.Message{EventID: "bad", Body: bytes.Repeat([]byte("1"), 1025<<10)})
	r.app = func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Calhook-Event-Id") == "bad" {
			w.WriteHeader(500)
		}
	}
	r.network.Break(testkit.Always(call, fault))
	err := r.poll()
	if killed := r.network.Killed(); r.network.Calls()[call] == 0 || (err != nil) != killed {
		r.t.Fatalf("the batch ended in %v", err)
	}

	// The event that the app took is gone, whatever became of its status.
	want := 1
	if r.network.Killed() || (call == "secret" && fault != testkit.Slow) {
		want = 2
	}
	time.Sleep(5 * time.Minute)
	if left := len(r.Drain("calberry")); left != want {
		r.t.Errorf("%d messages are left, want %d", left, want)
	}
}

func TestEventsWaitForAURL(t *testing.T) {
	run(t, func(r *rig) {
		for value, want := range map[string]string{appURL: "not the JSON", `{"url":"http://password.example"}`: "must be https"} {
			r.PutSecret(r.store.ID, value)
			r.enqueue(message.Message{EventID: want})
			testkit.Check(r.t, r.poll())
			if s := r.status(want); s.State != forwarder.Waiting || !strings.Contains(s.Problem, want) {
				r.t.Errorf("the status is %+v", s)
			}
		}
		r.forwardTo(appURL)
		r.pollFor(time.Minute, time.Second)
		if len(r.posts) != 2 || strings.Contains(r.log.String(), "password") {
			r.t.Errorf("%d posts, and the log has %s", len(r.posts), &r.log)
		}
	})
}

func TestBothSecretsSignForADay(t *testing.T) {
	run(t, func(r *rig) {
		old := r.destination.Secret
		r.forwardTo(appURL)
		for i, after := range []time.Duration{23 * time.Hour, time.Hour} {
			time.Sleep(after)
			r.enqueue(message.Message{EventID: fmt.Sprint(i)})
			testkit.Check(r.t, r.poll())
			if !signedBy(r.posts[i], r.destination.Secret) || signedBy(r.posts[i], old) != (i == 0) {
				r.t.Errorf("post %d has %v", i, r.posts[i].header)
			}
		}
	})
}
