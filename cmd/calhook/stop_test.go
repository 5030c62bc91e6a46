package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/pkg/dedupe"
)

// A replayRig counts messages before the queue can hide a repeat, and can hold a
// replay between its first page and its second.
type replayRig struct {
	testkit.Account
	t       *testing.T
	standIn http.Handler
	ids     []string // of the types a and b
	sent    atomic.Int64
	hold    atomic.Bool
	begun   chan struct{}
}

func newReplayRig(t *testing.T, n int) *replayRig {
	r := &replayRig{t: t, standIn: standin.New(testkit.Vendors...), begun: make(chan struct{}, 1)}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.Account = testkit.Open(stack.LocalSDK(server.URL))
	direct := testkit.Open((&testkit.Network{Handler: r.standIn}).SDK())
	store := func(id, eventType string, at int) {
		direct.Store(dedupe.Record{
			Key: dedupe.Key{Vendor: "calberry", ID: id}, Type: eventType, State: dedupe.Queued,
			ReceivedAt: time.UnixMilli(int64(1 + at)), Body: dedupe.Compress([]byte("{}")),
		})
	}
	for i := range n {
		r.ids = append(r.ids, fmt.Sprintf("ev_%036d", i))
		store(r.ids[i], []string{"a", "b"}[i%2], i)
	}
	store("unwanted", "c", n)
	return r
}

func (r *replayRig) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body := testkit.Must(io.ReadAll(req.Body))
	req.Body = io.NopCloser(bytes.NewReader(body))
	switch standin.Operation(req) {
	case "SendMessageBatch":
		var batch struct{ Entries []any }
		testkit.Must(0, json.Unmarshal(body, &batch))
		r.sent.Add(int64(len(batch.Entries)))
		select {
		case r.begun <- struct{}{}:
		default:
		}
	case "BatchGetItem":
		for r.hold.Load() && r.sent.Load() > 0 && req.Context().Err() == nil {
			time.Sleep(time.Millisecond)
		}
	}
	r.standIn.ServeHTTP(w, req)
}

// command runs a replay through a shell line that ends by starting it.
func (r *replayRig) command(shell string, args ...string) (*exec.Cmd, *bytes.Buffer) {
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	r.t.Cleanup(cancel)
	args = append([]string{"-c", shell + ` calhook events replay calberry "$@"`, "sh", "--local=" + r.Endpoint}, args...)
	cmd := exec.CommandContext(ctx, "sh", args...)
	stderr := &bytes.Buffer{}
	cmd.Stderr = stderr
	cmd.Env = append(os.Environ(), "TMPDIR="+r.t.TempDir())
	return cmd, stderr
}

func (r *replayRig) await() {
	select {
	case <-r.begun:
	case <-time.After(time.Minute):
		r.t.Fatal("nothing was sent")
	}
}

func closedPipe(t *testing.T) *os.File {
	reader, writer, err := os.Pipe()
	testkit.Check(t, err)
	testkit.Check(t, reader.Close())
	t.Cleanup(func() { _ = writer.Close() })
	return writer
}

func TestAStoppedReplayResumesExactly(t *testing.T) {
	const token, file = `--resume ([\w-]{1,800})\n`, `saved in (.+)\n`
	byType := []string{"--type", "a", "--type", "b", "--yes"}
	for name, c := range map[string]struct {
		events     int
		filter     []string
		signal     os.Signal
		closedPipe bool
		resumeWith string
	}{
		"Ctrl-C":               {250, byType, os.Interrupt, false, token},
		"Ctrl-C that ends tee": {250, byType, os.Interrupt, true, token},
		"head":                 {250, byType, nil, true, token},
		"a hang-up":            {250, byType, syscall.SIGHUP, false, file},
		"3,000 ids":            {3000, nil, os.Interrupt, false, token},
	} {
		t.Run(name, func(t *testing.T) {
			r := newReplayRig(t, c.events)
			args := c.filter
			if args == nil {
				args = r.ids
			}
			cmd, stderr := r.command("exec", args...)
			if c.closedPipe {
				cmd.Stdout = closedPipe(t)
			}
			r.hold.Store(true)
			testkit.Check(t, cmd.Start())
			r.await()
			if c.signal != nil {
				testkit.Check(t, cmd.Process.Signal(c.signal))
			}
			err := cmd.Wait()
			match := regexp.MustCompile(c.resumeWith).FindStringSubmatch(stderr.String())
			if cmd.ProcessState.ExitCode() != 130 || match == nil || r.sent.Load() != 100 {
				t.Fatalf("%v after sending %d:\n%.1000s", err, r.sent.Load(), stderr)
			}

			r.hold.Store(false)
			cmd, stderr = r.command("exec", "--resume", match[1])
			if err := cmd.Run(); err != nil {
				t.Fatalf("%v:\n%s", err, stderr)
			}
			queued := len(r.Drain("calberry"))
			if sent := int(r.sent.Load()); sent != c.events || queued != c.events {
				t.Errorf("sent %d and queued %d, want %d", sent, queued, c.events)
			}
		})
	}
}

func TestAReplayThatIgnoresHangUpsGoesOn(t *testing.T) {
	r := newReplayRig(t, 250)
	cmd, stderr := r.command("exec nohup", r.ids...)
	r.hold.Store(true)
	testkit.Check(t, cmd.Start())
	r.await()
	testkit.Check(t, cmd.Process.Signal(syscall.SIGHUP))
	r.hold.Store(false)
	if err := cmd.Wait(); err != nil || r.sent.Load() != 250 {
		t.Errorf("%v after sending %d:\n%s", err, r.sent.Load(), stderr)
	}
}

func TestAReplayThatLostItsLastLinesSaysItIsComplete(t *testing.T) {
	r := newReplayRig(t, 3)
	cmd, stderr := r.command("exec", r.ids...)
	cmd.Stdout = closedPipe(t)
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(stderr.String(), "the run is complete") {
		t.Errorf("%v:\n%s", err, stderr)
	}
}
