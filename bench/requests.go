package main

import (
	"bytes"
	"context"
	"time"

	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

var (
	largest = event{size: gateway.MaxBody, content: typical}
	forgery = event{size: twoKB.size, content: typical, forged: true}
)

// A trial is a fresh process, so that its peak memory is its own.
type trial struct {
	*process
	services *services
	account  testkit.Account
}

func startTrial(c contender) trial {
	s := startServices()
	t := trial{c.start(s), s, direct(s.Server)}
	t.deliver(twoKB)
	return t
}

func (t trial) close() {
	t.Stop()
	t.services.close()
}

// deliver times an event, and checks that it reached the queue whole.
func (t trial) deliver(e event) float64 {
	request, want := e.draw(t.vendor)
	took := t.invoke(e.encode(t.vendor, request), "accepted")
	queued := t.account.Drain(t.vendor.Name)
	check(len(queued) == 1 && bytes.Equal(queued[0].Body, want), "%s did not queue the event of %d bytes as it was sent", t.vendor.Name, e.size)
	return took
}

// report prints the median of n samples, and what they used.
func (t trial) report(name string, n int, sample func() float64) {
	before := t.cpu()
	times := repeat(n, sample)
	row(name, ms(median(times)), ms((t.cpu()-before)/float64(n)), mib(t.peak()))
}

func everyVendor() {
	table("Vendor", "Cold", "2 KB", "4 MiB", "Peak memory")
	all := testkit.Vendors
	s := startServices()
	defer s.close()
	cold := inTurn(sized(7, 1), len(all), func(i int) float64 { return calhook(all[i]).coldStart(s, twoKB) })
	trials := make([]trial, len(all))
	for i, v := range all {
		trials[i] = startTrial(calhook(v))
		defer trials[i].close()
	}
	small := inTurn(sized(21, 3), len(all), func(i int) float64 { return trials[i].deliver(twoKB) })
	large := inTurn(sized(3, 1), len(all), func(i int) float64 { return trials[i].deliver(largest) })
	for i, v := range all {
		name := v.Title
		if v.Spec.SignatureHeader != "" {
			name = "Described in place"
		}
		row(name, ms(median(cold[i])), ms(median(small[i])), ms(median(large[i])), mib(trials[i].peak()))
	}
}

func requests() {
	table("Request", "Median", "CPU", "Peak memory")
	for _, c := range []struct {
		name   string
		vendor vendors.Vendor
		event
	}{
		{"2 KB", vendors.Calberry, twoKB},
		{"32 KiB", vendors.Calberry, event{size: 32 << 10, content: typical}},
		{"350 KiB, the most in a record", vendors.Calberry, event{size: dedupe.MaxBody, content: typical}},
		{"1,000 KiB, near the most in a message", vendors.Calberry, event{size: 1000 << 10, content: typical}},
		{"4 MiB", vendors.Calberry, largest},
		{"4 MiB, base64", vendors.Calberry, event{size: gateway.MaxBody, content: typical, base64: true}},
		{"4 MiB, random text", vendors.Calberry, event{size: gateway.MaxBody, content: noise}},
		{"4 MiB, GitHub's form", vendors.GitHub, event{size: gateway.MaxBody, content: typical, form: true}},
	} {
		t := startTrial(calhook(c.vendor))
		t.report(c.name, sized(9, 3), func() float64 { return t.deliver(c.event) })
		t.close()
	}

	t := startTrial(calhook(vendors.Calberry))
	payload := twoKB.payload(t.vendor)
	t.invoke(payload, "accepted")
	t.report("2 KB duplicate", 21, func() float64 { return t.invoke(payload, "duplicate") })
	t.close()

	forgeries("2 KB forgery", forgery, 21)
	forgeries("3 MiB forgery", event{size: 3 << 20, content: typical, forged: true}, 2) // the budget holds two

	t = startTrial(calhook(vendors.Calberry))
	payload = event{size: 5.6e6, content: noise}.payload(t.vendor)
	t.report("5.6 MB, refused as too large", 9, func() float64 { return t.invoke(payload, "too_large") })
	t.close()
}

// forgeries times those that are kept, and then those past the budget.
func forgeries(name string, e event, kept int) {
	t := startTrial(calhook(vendors.Calberry))
	defer t.close()
	payload := e.payload(t.vendor)
	refuse := func() float64 { return t.invoke(payload, "bad_signature") }
	t.report(name+", kept", kept, refuse)
	check(len(keptSizes(t.account)) == kept, "not every %s was kept", name)

	t.spendBudget(payload)
	before := len(keptSizes(t.account))
	t.report(name+", over the budget", 21, refuse)
	// The budget grows by one a second.
	check(len(keptSizes(t.account)) <= before+1, "the budget did not stop a %s", name)
}

// spendBudget sends a forgery until it is no longer kept.
func (t trial) spendBudget(payload []byte) {
	for range 200 {
		before := totalCalls(t.services.Server)
		t.invoke(payload, "bad_signature")
		if totalCalls(t.services.Server) == before {
			return
		}
	}
	panic("every forgery is kept")
}

// keptSizes has the bytes of each of Calberry's refused requests.
func keptSizes(a testkit.Account) (sizes []float64) {
	for ref, err := range a.Bucket.ListRefused(context.Background(), vendors.Calberry.Name, time.Time{}, time.Time{}) {
		sizes = append(sizes, float64(testkit.Must(ref, err).Size))
	}
	return sizes
}

func soak() {
	t := startTrial(calhook(vendors.Calberry))
	defer t.close()
	t.services.instant.Store(true)
	table("Events through one process", "Peak memory", "Median, with no service time")
	done := 0
	for _, total := range []int{sized(1000, 50), sized(10_000, 500)} {
		times := repeat(total-done, func() float64 { return t.accept(twoKB) })
		done = total
		row(whole(total), mib(t.peak()), ms(median(times)))
	}
}
