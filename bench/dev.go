package main

import (
	"bufio"
	"context"
	"os/exec"
	"regexp"
	"slices"
	"sync"

	"github.com/calhook/calhook/internal/ops/deliver"
	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

func devUnderLoad() {
	const clients = 16
	events := sized(5000, 200)
	cmd := exec.Command(work("calhook"), "dev", "--listen", "127.0.0.1:0", "--aws-listen", "127.0.0.1:0")
	banner := bufio.NewReader(testkit.Must(cmd.StderrPipe()))
	testkit.Must(0, cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	url := regexp.MustCompile(`http\S+`).FindString(testkit.Must(banner.ReadString('\n')))

	table("2 KB events so far", "Events a second", "Median", "p99", "Peak memory")
	for round := 1; round <= 2; round++ {
		requests := make(chan gateway.Request, events)
		for range events {
			r, _ := twoKB.draw(vendors.Calberry)
			requests <- r
		}
		close(requests)
		times := make([][]float64, clients)
		took := timed(func() {
			var running sync.WaitGroup
			for i := range clients {
				running.Go(func() {
					for r := range requests {
						times[i] = append(times[i], timed(func() { mustAccept(url, r) }))
					}
				})
			}
			running.Wait()
		})
		all := slices.Concat(times...)
		row(whole(round*events), whole(int(float64(events)/took*1000)), ms(median(all)), ms(quantile(all, 0.99)), mib(peakMemory(cmd.Process.Pid)))
	}
}

func mustAccept(url string, r gateway.Request) {
	if reply := testkit.Must(deliver.Post(context.Background(), url, r)); reply.Result != answer.Accepted {
		panic(reply)
	}
}
