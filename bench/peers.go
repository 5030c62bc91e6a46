package main

import (
	"fmt"
	"os"

	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

const (
	coldStarts    = 41
	warmUps       = 200 // lets Node.js compile its hot paths
	warmEvents    = 500
	stalledEvents = 300
)

// A measure is one figure for each contender, calhook first. Less is better.
type measure struct {
	name   string
	format func(float64) string
	values []float64
}

// inTurn takes samples from each contender in rotation, so that noise falls on all alike.
func inTurn(rounds, n int, sample func(i int) float64) [][]float64 {
	samples := make([][]float64, n)
	for range rounds {
		for i := range n {
			samples[i] = append(samples[i], sample(i))
		}
	}
	return samples
}

func peers() {
	s, all := startServices(), contenders()
	defer s.close()
	// Node.js can also skip the system's bundle, for the roots that it has built in.
	starters := append(contenders(), contender{"", vendors.Calberry, []string{"node", powertools}, []string{"SSL_CERT_FILE=", "NODE_EXTRA_CA_CERTS=" + work("ours.pem")}})
	cold := inTurn(coldStarts, len(starters), func(i int) float64 { return starters[i].coldStart(s, twoKB) })

	var running []*process
	for _, c := range all {
		p := c.start(s)
		defer p.Stop()
		running = append(running, p)
	}
	next := func(i int) float64 {
		if i == len(running) {
			return timed(s.threeRoundTrips)
		}
		return running[i].accept(twoKB)
	}
	each := func(f func(i int, p *process) float64) (values []float64) {
		for i, p := range running {
			values = append(values, f(i, p))
		}
		return values
	}
	inTurn(warmUps, len(all)+1, next)
	before := each(func(_ int, p *process) float64 { return p.cpu() })
	warm := inTurn(warmEvents, len(all)+1, next)
	cpu := each(func(i int, p *process) float64 { return (p.cpu() - before[i]) / warmEvents })
	memory := each(func(_ int, p *process) float64 { return p.peak() })
	s.stallEvery.Store(50)
	stalled := each(func(i int, _ *process) float64 {
		return quantile(repeat(stalledEvents, func() float64 { return next(i) }), 0.99)
	})

	measures := []measure{
		{"Process start to first 2xx, median", ms, each(func(i int, _ *process) float64 { return median(cold[i]) })},
		{"p99 when every 50th call stalls for 2 s", ms, stalled},
		{"Warm, median", ms, each(func(i int, _ *process) float64 { return median(warm[i]) })},
		{"CPU an event", ms, cpu},
		{"Peak memory", mib, memory},
	}
	table("Calberry, 2 KB", "calhook", "Powertools", "Plain Go", "Powertools ÷ calhook", "Plain Go ÷ calhook")
	for _, m := range measures {
		v := m.values
		row(m.name, m.format(v[0]), m.format(v[1]), m.format(v[2]), ratio(v[1], v[0]), ratio(v[2], v[0]))
	}
	bare := median(warm[len(all)])
	fmt.Printf("\nThree bare round trips take %s, so a warm calhook adds %s.\n", ms(bare), ms(median(warm[0])-bare))
	builtIn := median(cold[len(all)])
	fmt.Printf("With Node.js's built-in roots, Powertools starts in %s, or %s calhook's time.\n", ms(builtIn), ratio(builtIn, median(cold[0])))
	if *chartPath != "" {
		testkit.Must(0, os.WriteFile(*chartPath, chart(all, measures), 0o600))
	}
}
