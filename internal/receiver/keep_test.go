package receiver_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/ops/refused"
	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

const nextKey = "whsec_0123456789abcd22"

func TestWhatIsKept(t *testing.T) {
	run(t, vendors.Calberry, func(r *rig) {
		with := func(name, value string) gateway.Request {
			request := r.request("ev", r.secret)
			request.Header.Set(name, value)
			return request
		}
		stale := r.request("ev", r.secret)
		time.Sleep(time.Hour)
		probe := r.request("ev", "whsec_forged")
		probe.Header.Set("User-Agent", answer.ProbeAgent)
		for _, c := range []struct {
			request gateway.Request
			broken  string
			want    answer.Result
			kept    bool
		}{
			{r.request("ev", "whsec_forged"), "", answer.BadSignature, true},
			{r.request("ev", r.secret), "secret", answer.SecretUnavailable, true},
			{r.request("\n", r.secret), "", answer.InvalidEvent, true},
			{with("Webhook-Id", "other"), "", answer.IDMismatch, true},
			{r.request("ev", r.secret), "claim", answer.StorageUnavailable, true},
			{r.request("ev", r.secret), "send", answer.StorageUnavailable, false},
			{probe, "", answer.BadSignature, false},
			{stale, "", answer.StaleTimestamp, false},
			{with("Webhook-Signature", ""), "", answer.MissingSignature, false},
			{with("Webhook-Signature", "x"), "", answer.MalformedSignature, false},
			{r.sized("ev", 4<<20), "", answer.TooLarge, false},
		} {
			p, before := r.start(), len(r.kept())
			p.Break(testkit.Always(c.broken, testkit.Hang))
			time.Sleep(time.Second)
			p.expect(c.request, c.want)
			line, kept := p.lastLine(), r.kept()
			if (len(kept) > before) != c.kept || line["kept"] != c.kept {
				r.t.Errorf("%s with %q broken: %d were kept, and the log says %v", c.want, c.broken, len(kept)-before, line["kept"])
			}
			if c.want == answer.TooLarge && line["unverified_event_id"] != "ev" {
				r.t.Errorf("the log does not say which event was too large: %v", line)
			}
			if c.kept && (kept[0].ID != line["refused_id"] || kept[0].Result != string(c.want)) {
				r.t.Errorf("%s is kept as %s %s", c.want, kept[0].ID, kept[0].Result)
			}
		}
	})
}

func TestARotationAtTheVendorLosesNothing(t *testing.T) {
	eachVendor(t, func(r *rig) {
		p, request := r.start(), r.request("ev", nextKey)
		request.Header.Set("Authorization", "not for keeping")
		p.expect(request, answer.BadSignature)
		p.expect(r.request("forged", "whsec_forged"), answer.BadSignature)
		if line := p.lastLine(); line["unverified_event_id"] != "forged" || line["event_id"] != nil {
			r.t.Errorf("the log says %v", line)
		}
		for _, kept := range r.kept() {
			if names := slices.Collect(maps.Keys(kept.Header)); slices.Contains(names, "Authorization") || slices.Contains(names, "Content-Type") {
				r.t.Errorf("it kept %v", names)
			}
		}

		time.Sleep(6 * 24 * time.Hour)
		if got := fmt.Sprint(r.retryAll(r.secret), r.retryAll(nextKey), len(r.kept())); got != "[] [accepted] 1" {
			r.t.Errorf("got %s", got)
		}
		if got := r.Drain(r.vendor.Name); len(got) != 1 || got[0].EventID != "ev" || got[0].EventType != r.vendor.SampleType {
			r.t.Errorf("the queue has %+v", got)
		}
		time.Sleep(25 * time.Hour)
		if n := len(r.kept()); n != 0 {
			r.t.Errorf("%d are kept after a week", n)
		}
	})
}

// Even named, and while the function would still take that key.
func TestALeakedOldKeyAdmitsNothing(t *testing.T) {
	run(t, vendors.Calberry, func(r *rig) {
		p := r.start()
		p.Break(testkit.Always("claim", testkit.Error))
		p.expect(r.request("ev", r.secret), answer.StorageUnavailable)
		r.PutSecret("calberry", nextKey)
		for o := range r.retrier(nextKey).Run(r.t.Context(), r.kept()) {
			if o.Answer.Result != answer.BadSignature {
				r.t.Errorf("got %s", o.Answer.Result)
			}
		}
		r.expectMessages(0)
	})
}

func TestEventsThatShareTheirBytesAreAdmittedOnlyByName(t *testing.T) {
	run(t, vendors.CalSpark, func(r *rig) {
		p, at := r.start(), time.Now()
		for i := range 50 {
			p.post(testkit.Sign(r.vendor, vendors.Delivery{Event: vendors.Event{ID: fmt.Sprint(i)}, Body: []byte("{}"), At: at, Secrets: []string{r.secret}}))
		}
		r.retryAll(r.secret)
		r.expectMessages(1)
		if named := slices.Collect(r.retrier(r.secret).Run(r.t.Context(), r.kept())); len(named) != 49 {
			r.t.Errorf("%d were kept", len(named))
		}
		r.expectMessages(49)
	})
}

func TestACaptureKeptDuringAnOutageStillClashesDaysLater(t *testing.T) {
	run(t, vendors.CalSpark, func(r *rig) {
		p, request := r.start(), r.request("ev", r.secret)
		p.expect(request, answer.Accepted)
		p.Break(testkit.Always("pin", testkit.Error))
		request.Header.Set("CalSpark-Event-Id", "forged")
		p.expect(request, answer.StorageUnavailable)

		time.Sleep(6 * 24 * time.Hour)
		if got := fmt.Sprint(r.retryAll(r.secret), r.retryAll(r.secret), r.kept()[0].Result); got != "[id_mismatch] []id_mismatch" {
			r.t.Errorf("got %s", got)
		}
		r.expectMessages(1)
	})
}

func TestStrangersHaveABudget(t *testing.T) {
	run(t, vendors.Calberry, func(r *rig) {
		flood := func(p *process, n int, request gateway.Request) int {
			p.Latency = 0
			for range n {
				p.post(request)
			}
			return p.Calls()["keep"]
		}
		p := r.start()
		burst := flood(p, 150, r.request("ev", "whsec_forged"))
		time.Sleep(10 * time.Second)
		later := flood(p, 150, r.request("ev", "whsec_forged"))

		p.Break(testkit.Always("claim", testkit.Denied))
		genuine := flood(p, 5, r.request("ev", r.secret))

		p, big := r.start(), r.sized("ev", 3<<20)
		big.Body[9] = 'y'
		bigBurst := flood(p, 3, big)
		time.Sleep(60 * time.Second) // not quite a MiB
		tooSoon := flood(p, 1, big)
		time.Sleep(10 * time.Second)
		if got := fmt.Sprint(burst, later, genuine, bigBurst, tooSoon, flood(p, 2, big)); got != "100 10 5 2 0 1" {
			r.t.Errorf("it kept %s", got)
		}
	})
}

func TestKeepingCanBeTurnedOff(t *testing.T) {
	for _, setting := range []string{"KEEP_REFUSED", "KEEP_BODIES"} {
		run(t, vendors.Calberry, func(r *rig) {
			r.configure(setting, "false")
			r.start().expect(r.request("ev", "whsec_forged"), answer.BadSignature)
			if len(r.kept()) != 0 {
				r.t.Errorf("kept with %s=false", setting)
			}
		})
	}
}

func TestADamagedRequestHidesNoOther(t *testing.T) {
	run(t, vendors.Calberry, func(r *rig) {
		r.start().expect(r.request("ev", nextKey), answer.BadSignature)
		testkit.Check(r.t, r.Bucket.Put(r.t.Context(), bucket.NewRef("calberry", time.Now()).Key(), []byte("?")))
		if got := fmt.Sprint(r.retryAll(nextKey), r.kept()[0].Result); got != "[accepted]unreadable" {
			r.t.Errorf("got %s", got)
		}
	})
}

func TestListingByTime(t *testing.T) {
	run(t, vendors.Calberry, func(r *rig) {
		start := time.Now()
		for i := range 5 {
			time.Sleep(time.Until(start.Add(time.Duration(i) * time.Hour)))
			r.start().post(r.request(fmt.Sprint(i), "whsec_forged"))
		}
		var ids []string
		for kept, err := range r.retrier(r.secret).Shelf.List(r.t.Context(), refused.Filter{Since: start.Add(time.Hour), Until: start.Add(3 * time.Hour)}) {
			ids = append(ids, testkit.Must(kept, err).Claimed.ID)
		}
		if fmt.Sprint(ids) != "[2 1]" {
			r.t.Errorf("got %v", ids)
		}
	})
}
