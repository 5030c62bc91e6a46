package main

import (
	"bufio"
	"context"
	"fmt"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/calhook/calhook/internal/deliver"
	"github.com/calhook/calhook/internal/gateway"
	"github.com/calhook/calhook/internal/localaws"
	"github.com/calhook/calhook/internal/receiver"
	"github.com/calhook/calhook/internal/source"
	"github.com/calhook/calhook/internal/testbed"
	"github.com/calhook/calhook/pkg/dedupe"
)

// commandLine uses the stand-in at its own speed, and counts calls and items,
// which are what would cost time and money on AWS.
func commandLine() {
	table("Command", "Records", "Time", "Calls", "Items read", "Peak memory")
	for _, records := range []int{1000, 100_000} {
		standIn := localaws.New()
		server := httptest.NewServer(standIn)
		account := testbed.Open((&testbed.Network{Handler: standIn}).SDK())
		for i := range records {
			id, body := newBody(twoKB.size, typical)
			account.Store(dedupe.Record{
				Key: dedupe.Key{Vendor: source.Calberry.Name, ID: id}, Type: source.Calberry.SampleType, State: dedupe.Queued,
				ReceivedAt: time.Now().Add(time.Duration(i-records) * time.Second), Body: dedupe.Compress(body),
			})
		}
		for _, c := range []struct {
			runs, lines int
			args        []string
		}{
			{21, 20, []string{"events", "list"}},
			{1, records, []string{"events", "list", "--limit", "0"}},
			{1, records, []string{"events", "replay", "calberry", "--since", "7d", "--yes"}},
		} {
			before, peak := standIn.Usage(), 0.0
			times := repeat(c.runs, func() float64 {
				return timed(func() { peak = max(peak, runCommand(c.lines, append(c.args, "--json", "--local="+server.URL))) })
			})
			after := standIn.Usage()
			row(fmt.Sprintf("`%s`", strings.Join(c.args, " ")), records, ms(median(times)),
				(totalCalls(after)-totalCalls(before))/c.runs, (after.ItemsRead-before.ItemsRead)/c.runs, mib(peak))
		}
		server.Close()
	}
}

func totalCalls(u localaws.Usage) (n int) {
	for _, calls := range u.Calls {
		n += calls
	}
	return n
}

// runCommand checks how many lines calhook prints, and returns its peak memory.
// That is read as it prints: the kernel's figure at exit includes this process's.
func runCommand(wantLines int, args []string) (peak float64) {
	cmd := exec.Command(work("calhook"), args...)
	lines := bufio.NewScanner(testbed.Must(cmd.StdoutPipe()))
	testbed.Must(0, cmd.Start())
	n := 0
	for ; lines.Scan(); n++ {
		if n%100 == 0 {
			peak = max(peak, peakMemory(cmd.Process.Pid))
		}
	}
	if err := cmd.Wait(); err != nil || n != wantLines {
		panic(fmt.Sprintf("%s printed %d lines: %v", cmd, n, err))
	}
	return peak
}

func devUnderLoad() {
	const events, clients = 20_000, 16
	cmd := exec.Command(work("calhook"), "dev", "--listen", "127.0.0.1:0", "--aws-listen", "127.0.0.1:0")
	banner := bufio.NewReader(testbed.Must(cmd.StderrPipe()))
	testbed.Must(0, cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	url := regexp.MustCompile(`http\S+`).FindString(testbed.Must(banner.ReadString('\n')))

	table("2 KB events so far", "Events a second", "Median", "p99", "Peak memory")
	for round := 1; round <= 3; round++ {
		requests := make(chan gateway.Request, events)
		for range events {
			requests <- twoKB.request(source.Calberry)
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
		row(round*events, int(events/took*1000), ms(median(all)), ms(quantile(all, 0.99)), mib(peakMemory(cmd.Process.Pid)))
	}
}

func mustAccept(url string, r gateway.Request) {
	if reply := testbed.Must(deliver.Post(context.Background(), url, r)); reply.Result != receiver.Accepted {
		panic(reply)
	}
}
