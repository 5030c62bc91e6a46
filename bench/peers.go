package main

import (
	"fmt"
	"os"
	"sync"

	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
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
	all := append(contenders(), contender{"Release", vendors.Calberry, []string{work("release/calberry")}, nil})
	each := func(f func(i int) float64) (values []float64) {
		for i := range all {
			values = append(values, f(i))
		}
		return values
	}
	// Each has services of its own, so that calls can be counted and stalled apart.
	clouds := make([]*services, len(all))
	for i := range all {
		clouds[i] = startServices()
		defer clouds[i].close()
	}
	cold := inTurn(sized(41, 21), len(all), func(i int) float64 { return all[i].coldStart(clouds[i], twoKB) })

	running := make([]*process, len(all))
	for i, c := range all {
		running[i] = c.start(clouds[i])
		defer running[i].Stop()
	}
	next := func(i int) float64 { return running[i].accept(twoKB) }
	inTurn(sized(200, 5), len(all), next) // lets Node.js compile its hot paths
	cpuSoFar := func(i int) float64 { return running[i].cpu() }
	callsSoFar := func(i int) float64 { return float64(totalCalls(clouds[i].Server)) }
	cpuBefore, callsBefore := each(cpuSoFar), each(callsSoFar)
	events := sized(250, 30)
	warm := inTurn(events, len(all), next)
	cpu := each(func(i int) float64 { return (cpuSoFar(i) - cpuBefore[i]) / float64(events) })
	calls := each(func(i int) float64 { return (callsSoFar(i) - callsBefore[i]) / float64(events) })
	memory := each(func(i int) float64 { return running[i].peak() })

	measures := []measure{
		{"Process start to first 2xx, median", ms, each(func(i int) float64 { return median(cold[i]) })},
		{"p99 when every 50th call stalls for 2 s", ms, stalled(clouds, running)},
		{"Warm, median", ms, each(func(i int) float64 { return median(warm[i]) })},
		{"CPU an event", ms, cpu},
		{"Peak memory", mib, memory},
	}
	table("Calberry, 2 KB", "calhook", "Powertools", "Plain Go", "Last release")
	for _, m := range append(measures, measure{"Calls an event", decimal, calls}) {
		cells := []any{m.name, m.format(m.values[0])}
		for _, value := range m.values[1:] {
			cells = append(cells, fmt.Sprintf("%s (%s)", m.format(value), ratio(value, m.values[0])))
		}
		row(cells...)
	}
	bare := median(repeat(sized(50, 10), func() float64 { return timed(clouds[0].threeRoundTrips) }))
	fmt.Printf("\nIn brackets is the figure divided by calhook's. Three bare round trips take %s.\n", ms(bare))
	if *chartPath != "" {
		testkit.Must(0, os.WriteFile(*chartPath, chart(contenders(), measures), 0o600))
	}
}

// stalled gives each process's p99. They mostly wait, so they do it side by side.
func stalled(clouds []*services, running []*process) []float64 {
	p99 := make([]float64, len(running))
	var waiting sync.WaitGroup
	for i, p := range running {
		var payloads [][]byte
		for range sized(200, 30) {
			payloads = append(payloads, twoKB.payload(p.vendor))
		}
		waiting.Go(func() {
			clouds[i].stallEvery.Store(50)
			defer clouds[i].stallEvery.Store(0)
			var times []float64
			for _, payload := range payloads {
				times = append(times, p.invoke(payload, "accepted"))
			}
			p99[i] = quantile(times, 0.99)
		})
	}
	waiting.Wait()
	return p99
}
