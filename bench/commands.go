package main

import (
	"bufio"
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

// laptopTime is what each call takes from outside AWS.
const laptopTime = 30 * time.Millisecond

// A remote is a stack as the command line sees it from a laptop.
type remote struct {
	*standin.Server
	account testkit.Account
	server  *httptest.Server
}

func startRemote() *remote {
	standIn := standin.New(vendors.Default...)
	// The stand-in's own work comes on top, as a service's does.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(laptopTime)
		standIn.ServeHTTP(w, r)
	}))
	return &remote{standIn, direct(standIn), server}
}

func (r *remote) close() { r.server.Close() }

// A run is a command that ended well.
type run struct {
	took, cpu, peak float64
	calls           int
}

// command runs a program against the stack, with JSON output.
func (r *remote) command(program, args string) run {
	before := totalCalls(r.Server)
	done := runCommand(workDir, program, append(strings.Fields(args), "--json", "--local="+r.server.URL)...)
	done.calls = totalCalls(r.Server) - before
	return done
}

// runCommand saves the output for [printed], so that checking it takes no time from the command.
func runCommand(dir, program string, args ...string) (done run) {
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	defer cancel()
	output := testkit.Must(os.Create(work("output")))
	defer output.Close()
	var notes bytes.Buffer
	cmd := exec.CommandContext(ctx, work(program), args...)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + workDir, "AWS_ACCESS_KEY_ID=local", "AWS_SECRET_ACCESS_KEY=local", "AWS_EC2_METADATA_DISABLED=true"}
	cmd.Stdout = output
	cmd.Stderr = &notes

	ended := make(chan struct{})
	peak := make(chan float64)
	var err error
	done.took = timed(func() {
		testkit.Must(0, cmd.Start())
		go func() { peak <- watchMemory(cmd.Process.Pid, ended) }()
		err = cmd.Wait()
	})
	close(ended)
	check(err == nil, "%s: %v\n%s", cmd, err, &notes)
	done.peak = <-peak
	done.cpu = float64(cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()) / float64(time.Millisecond)
	return done
}

// watchMemory reads the peak as a process runs. The kernel's figure at exit includes this process's.
func watchMemory(pid int, ended <-chan struct{}) (peak float64) {
	for {
		peak = max(peak, peakMemory(pid))
		select {
		case <-ended:
			return peak
		case <-time.After(3 * time.Millisecond):
		}
	}
}

// A line is what the checks read of a command's output.
type line struct {
	EventID string         `json:"event_id"`
	Result  string         `json:"result"`
	Body    jsontext.Value `json:"body"`
}

// printed visits each line of the last command's output, and counts them.
func printed(visit func(i int, l line)) (n int) {
	output := testkit.Must(os.Open(work("output")))
	defer output.Close()
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, 16<<20)
	for ; lines.Scan(); n++ {
		var l line
		testkit.Must(0, json.Unmarshal(lines.Bytes(), &l, jsontext.AllowDuplicateNames(true)))
		visit(n, l)
	}
	testkit.Must(0, lines.Err())
	return n
}

func checkLines(want int) {
	n := printed(func(int, line) {})
	check(n == want, "the command printed %d lines, want %d", n, want)
}
