package receiver_test

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

const budget = 8 * time.Second

// budget is when the answer must be out: Shopify waits 5 s, Slack 3 s, and the rest 10 s.
func (r *rig) budget() time.Duration {
	return cmp.Or(map[string]time.Duration{"shopify": 4 * time.Second, "slack": 2400 * time.Millisecond}[r.vendor.Name], budget)
}

func TestEveryCallBrokenEveryWay(t *testing.T) {
	for _, v := range testkit.Vendors {
		calls := []string{"secret", "previous", "claim", "send", "confirm"}
		if v.Pinned() {
			calls = append(calls, "pin")
		}
		for _, call := range calls {
			for _, fault := range testkit.Faults {
				for _, lasting := range []bool{false, true} {
					t.Run(fmt.Sprintf("%s/%s/%s/lasting=%t", v.Name, call, fault, lasting), func(t *testing.T) {
						run(t, v, func(r *rig) { breakCall(r, call, fault, lasting) })
					})
				}
			}
		}
	}
}

func breakCall(r *rig, call string, fault testkit.Fault, lasting bool) {
	t := r.t
	r.PutSecret(r.vendor.Name, "whsec_0123456789abcdnxt") // so that the path reads both secrets
	healthy := r.start().expect(r.request("baseline", r.secret), answer.Accepted)
	r.expectMessages(1)

	p := r.start()
	p.Break(rule(call, fault, lasting))
	first := p.post(r.request("ev", r.secret))
	queued := len(r.Drain(r.vendor.Name))
	if tries := p.Calls()[call]; tries < 1 || tries > 20 || (fault == testkit.Denied && tries > 1) {
		t.Errorf("the call was tried %d times", tries)
	}

	want := answer.Accepted
	switch {
	case (!lasting && fault != testkit.Denied) || fault == testkit.Slow || call == "confirm":
	case call == "secret" || call == "previous":
		want = answer.SecretUnavailable
	default:
		want = answer.StorageUnavailable
	}
	switch {
	case p.Killed():
		p = r.start()
	case first.Result != want || first.took > r.budget():
		t.Errorf("got %s after %s, want %s inside the budget", first.Result, first.took, want)
	case first.status == 200 && queued != 1:
		t.Errorf("acknowledged with %d messages in the queue", queued)
	case !lasting && first.took-healthy.took >= 200*time.Millisecond:
		t.Errorf("one fault cost %s", first.took-healthy.took)
	case strings.Contains(first.Detail, "injected"):
		t.Errorf("the answer quotes AWS: %s", first.Detail)
	}

	// The vendor retries a minute later. It may do so even after a 200.
	p.Break(nil)
	time.Sleep(time.Minute)
	if retry := p.post(r.request("ev", r.secret)); retry.status != 200 {
		t.Errorf("the retry got %s", retry.Result)
	}
	time.Sleep(2 * testkit.LateBy)
	r.expectMessages(1 - queued)
	if state := r.Record(r.vendor.Name, "ev").State; state != dedupe.Queued {
		t.Errorf("the record ends as %q", state)
	}
}

// A proxy or a wrong endpoint can say 200, and the SDK takes that for success.
func TestSendWithNoMessageID(t *testing.T) {
	eachVendor(t, func(r *rig) {
		for _, body := range []string{"", "{}"} {
			p := r.start()
			p.answerWith("SendMessage", 200, body)
			p.expect(r.request("ev", r.secret), answer.StorageUnavailable)
		}
		r.start().expect(r.request("ev", r.secret), answer.Accepted)
		r.expectMessages(1)
	})
}

func TestEveryCallSlow(t *testing.T) {
	run(t, vendors.Calberry, func(r *rig) {
		r.PutSecret(r.vendor.Name, "whsec_0123456789abcdnxt")
		p, start := r.start(), time.Now()
		p.Break(func(string) testkit.Fault { return testkit.Slow })
		p.Warm(start)
		p.expect(r.request("ev", r.secret), answer.Accepted)
		if took := time.Since(start); took > r.budget() {
			r.t.Errorf("took %s", took)
		}
		r.expectMessages(1)
	})
}

func TestColdStartCountsAgainstTheBudget(t *testing.T) {
	eachVendor(t, func(r *rig) {
		p, start := r.start(), time.Now()
		p.Break(testkit.Always("send", testkit.Hang))
		time.Sleep(1500 * time.Millisecond)
		p.Warm(start)
		p.expect(r.request("ev", r.secret), answer.StorageUnavailable)
		if took := time.Since(start); took > r.budget() {
			r.t.Errorf("a cold answer took %s", took)
		}
		if took := p.post(r.request("ev", r.secret)).took; took < r.budget()*3/4 || took > r.budget() {
			r.t.Errorf("a warm answer gave up after %s", took)
		}
	})
}

func TestSoonerDeadline(t *testing.T) {
	eachVendor(t, func(r *rig) {
		p := r.start()
		p.Break(testkit.Always("claim", testkit.Hang))
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		if o := p.invoke(ctx, r.request("ev", r.secret).Encode("/", time.Now(), false)); o.status != 503 || ctx.Err() != nil {
			r.t.Errorf("got %d after %s", o.status, o.took)
		}
	})
}

// With no sweeper to confirm it in time.
func TestTheOneRepeat(t *testing.T) {
	eachVendor(t, func(r *rig) {
		p := r.start()
		p.Break(testkit.Always("confirm", testkit.Error))
		p.expect(r.request("ev", r.secret), answer.Accepted)
		if cause, _ := p.lastLine()["cause"].(string); !strings.HasPrefix(cause, "confirm: ") {
			r.t.Errorf("the log says %v", p.lastLine())
		}
		p.Break(nil)
		time.Sleep(5 * time.Minute)
		p.expect(r.request("ev", r.secret), answer.Accepted)
		time.Sleep(7 * 24 * time.Hour)
		p.expect(r.request("ev", r.secret), answer.Duplicate)
		r.expectMessages(2)
	})
}
