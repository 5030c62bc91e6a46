package main

import (
	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/vendors"
)

// wide gives each kind of request a fresh process, so that each peak is its own.
func wide() {
	table("Request", "Calberry", "CPU", "Peak", "CalSpark", "CPU", "Peak")
	for _, c := range []struct {
		name, want string
		event
	}{
		{"200 B", "accepted", event{size: 200, content: typical}},
		{"2 KB", "accepted", twoKB},
		{"2 KB, base64", "accepted", event{size: 2048, content: typical, base64: true}},
		{"32 KiB", "accepted", event{size: 32 << 10, content: typical}},
		{"350 KiB", "accepted", event{size: gateway.MaxBody, content: typical}},
		{"350 KiB, base64", "accepted", event{size: gateway.MaxBody, content: typical, base64: true}},
		{"350 KiB, random text", "accepted", event{size: gateway.MaxBody, content: noise}},
		{"2 KB duplicate", "duplicate", twoKB},
		{"2 KB forgery", "bad_signature", event{size: 2048, content: typical, forged: true}},
		{"350 KiB forgery", "bad_signature", event{size: gateway.MaxBody, content: typical, forged: true}},
		{"6 MB refusal", "too_large", event{size: 6e6 - 4e5, content: noise}},
	} {
		cells := []any{c.name}
		for _, v := range vendors.Default {
			const n = 40
			s := startServices()
			p := calhook(v).start(s)
			first := twoKB.payload(v)
			p.invoke(first, "accepted")
			before := p.cpu()
			times := repeat(n, func() float64 {
				if c.want == "duplicate" {
					return p.invoke(first, c.want)
				}
				return p.invoke(c.payload(v), c.want)
			})
			cells = append(cells, ms(median(times)), ms((p.cpu()-before)/n), mib(p.peak()))
			p.Stop()
			s.close()
		}
		row(cells...)
	}
}

func soak() {
	s := startServices()
	defer s.close()
	s.instant.Store(true)
	p := calhook(vendors.Calberry).start(s)
	defer p.Stop()
	table("Events through one process", "Peak memory", "Median, with no service time")
	done := 0
	for _, total := range []int{1000, 10_000, 100_000} {
		times := repeat(total-done, func() float64 { return p.accept(twoKB) })
		done = total
		row(total, mib(p.peak()), ms(median(times)))
	}
}
