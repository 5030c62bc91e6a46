package receiver_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

// throttle breaks a call from its first try until d later.
func throttle(name string, d time.Duration) func(string) testkit.Fault {
	var until time.Time
	return func(call string) testkit.Fault {
		if call == name && until.IsZero() {
			until = time.Now().Add(d)
		}
		if call == name && time.Now().Before(until) {
			return testkit.Throttle
		}
		return testkit.None
	}
}

func TestThrottlingIsOutlasted(t *testing.T) {
	for _, call := range []string{"secret", "previous", "claim", "send"} {
		for _, share := range []time.Duration{1, 3} {
			eachVendor(t, func(r *rig) {
				d := r.budget() * share / 8
				// The process holds a key that is due to be read again, and no longer current.
				p := r.start()
				p.try(r.secret, answer.Accepted)
				r.PutSecret(r.vendor.Name, "whsec_0123456789abcd22")
				time.Sleep(11 * time.Minute)
				r.PutSecret(r.vendor.Name, "whsec_0123456789abcd33")
				p.Break(throttle(call, d))
				if o := p.expect(r.request("ev", "whsec_0123456789abcd22"), answer.Accepted); o.took < d {
					r.t.Errorf("%s was not throttled", call)
				}
			})
		}
	}
}

func TestADeadConnectionAndThenThrottling(t *testing.T) {
	run(t, vendors.Calberry, func(r *rig) {
		p := r.start()
		dead, throttled := testkit.Once("claim", testkit.Hang), throttle("claim", time.Second)
		p.Break(func(call string) testkit.Fault {
			if fault := dead(call); fault != testkit.None {
				return fault
			}
			return throttled(call)
		})
		p.try(r.secret, answer.Accepted)
	})
}

func TestThreeCallsInTenFail(t *testing.T) {
	run(t, vendors.CalSpark, func(r *rig) {
		p, random := r.start(), rand.New(rand.NewPCG(1, 0))
		p.Break(func(string) testkit.Fault {
			if random.IntN(10) < 3 {
				return testkit.Error
			}
			return testkit.None
		})
		for range 1000 {
			p.try(r.secret, answer.Accepted)
		}
	})
}

func TestASlowServiceIsNotCalledTwice(t *testing.T) {
	run(t, vendors.Calberry, func(r *rig) {
		var mu sync.Mutex
		p, random := r.start(), rand.New(rand.NewPCG(1, 0))
		p.Latency = 0
		p.Handler = http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			mu.Lock()
			delay := time.Duration(80+random.IntN(221)) * time.Millisecond
			mu.Unlock()
			time.Sleep(delay)
			r.standIn.ServeHTTP(w, req)
		})
		for i := range 50 {
			p.expect(r.request(fmt.Sprint(i), r.secret), answer.Accepted)
		}
		calls := p.Calls()
		if n := calls["claim"] + calls["send"] + calls["confirm"]; n > 165 {
			r.t.Errorf("150 steps took %d calls", n)
		}
	})
}

func TestAConfirmationGetsTwoSeconds(t *testing.T) {
	run(t, vendors.Calberry, func(r *rig) {
		p := r.start()
		p.Break(testkit.Always("confirm", testkit.Hang))
		if took := p.expect(r.request("ev", r.secret), answer.Accepted).took; took < 2*time.Second || took > 2100*time.Millisecond {
			r.t.Errorf("the answer took %s", took)
		}
	})
}
