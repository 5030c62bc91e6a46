package main

import (
	"bufio"
	"fmt"
	"net/http/httptest"
	"os/exec"
	"strings"
	"time"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

// commandLine uses the stand-in at its own speed, and counts calls and items,
// which are what would cost time and money on AWS.
func commandLine() {
	table("Command", "Records", "Time", "Calls", "Items read", "Peak memory")
	for _, records := range []int{1000, 100_000} {
		standIn := standin.New(testkit.Vendors...)
		server := httptest.NewServer(standIn)
		account := testkit.Open((&testkit.Network{Handler: standIn}).SDK())
		for i := range records {
			id, body := newBody(twoKB.size, typical)
			account.Store(dedupe.Record{
				Key: dedupe.Key{Vendor: vendors.Calberry.Name, ID: id}, Type: vendors.Calberry.SampleType, State: dedupe.Queued,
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

func totalCalls(u standin.Usage) (n int) {
	for _, calls := range u.Calls {
		n += calls
	}
	return n
}

// runCommand checks how many lines calhook prints, and returns its peak memory.
// That is read as it prints: the kernel's figure at exit includes this process's.
func runCommand(wantLines int, args []string) (peak float64) {
	cmd := exec.Command(work("calhook"), args...)
	lines := bufio.NewScanner(testkit.Must(cmd.StdoutPipe()))
	testkit.Must(0, cmd.Start())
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
