package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
	"github.com/calhook/calhook/pkg/message"
)

// chores times the rest of an operator's work, on little and on much.
func chores() {
	const few = 10
	many := sized(1000, 100)
	table("Work", "Small", "Time", "Large", "Time", "Calls", "Peak memory")
	for _, c := range []struct {
		name         string
		small, large int
		do           func(n int) run
	}{
		{"`generate`, vendors", 2, vendors.MaxVendors, generateFor},
		{"`refused list`, requests", few, many, listRefused},
		{"`refused retry`, requests", few, many, retryRefused},
		{"`events erase --match`, records that all match", few, many, erase},
		{"`dead-letters list`, messages", few, many, listDeadLetters},
		{"`dead-letters redrive`, messages", few, many, redrive},
		{"A sweeper's run, pending records", few, many, func(n int) run { return sweep(dedupe.Pending, n) }},
		{"A sweeper's first run, queued records", few, 10 * many, func(n int) run { return sweep(dedupe.Queued, n) }},
	} {
		small := c.do(c.small)
		large := c.do(c.large)
		row(c.name, c.small, seconds(small.took), whole(c.large), seconds(large.took), whole(large.calls), mib(large.peak))
	}
}

func generateFor(n int) run {
	dir := testkit.Must(os.MkdirTemp(workDir, "checkout"))
	template := filepath.Join(dir, "template.yaml")
	testkit.Must(0, os.WriteFile(template, testkit.Must(os.ReadFile(templatePath)), 0o600))
	testkit.Must(0, os.CopyFS(filepath.Join(dir, "local"), os.DirFS("../local")))
	var list []byte
	for i := range n {
		list = fmt.Appendf(list, "[vendors.shop%d]\npreset = \"stripe\"\n", i)
	}
	testkit.Must(0, os.WriteFile(filepath.Join(dir, "calhook.toml"), list, 0o600))
	done := runCommand(dir, "calhook", "generate")
	secrets := testkit.ReadTemplate(template).OfType("AWS::SecretsManager::Secret")
	check(len(secrets) == n, "the template has %d secrets for %d vendors", len(secrets), n)
	return done
}

// withRefused has requests that were refused before their secret was stored.
func withRefused(n int) *remote {
	r := startRemote()
	v := vendors.Calberry
	for range n {
		request, _ := twoKB.draw(v)
		kept := bucket.Refused{Ref: bucket.NewRef(v.Name, time.Now()), Result: "bad_signature", Header: v.OwnHeaders(request.Header), Body: request.Body}
		testkit.Must(0, r.account.Bucket.Put(context.Background(), kept.Key(), kept.Encode()))
	}
	return r
}

func listRefused(n int) run {
	r := withRefused(n)
	defer r.close()
	done := r.command("calhook", "refused list --limit 0")
	checkLines(n)
	return done
}

func retryRefused(n int) run {
	r := withRefused(n)
	defer r.close()
	done := r.command("calhook", "refused retry calberry --yes")
	check(depth(r.account, "calberry") == n && keptSizes(r.account) == nil, "not every refused request was admitted")
	return done
}

func erase(n int) run {
	r := startRemote()
	defer r.close()
	entries := fill(r.account, dedupe.Queued, time.Now().Add(-time.Hour), time.Second, stretch{n, twoKB})
	done := r.command("calhook", "events erase calberry --yes --match booking.created")
	for _, e := range entries {
		record := r.account.Record("calberry", e.id)
		check(record.State == dedupe.Queued && record.Body == nil, "%s was not erased, or is no longer a duplicate", e.id)
	}
	return done
}

func withDeadLetters(n int) *remote {
	r := startRemote()
	for range n {
		id, body := newBody(twoKB.size, typical)
		m := message.Message{Vendor: "calberry", EventID: id, ReceivedAt: time.Now(), Body: body}
		testkit.Must(r.account.SQS.SendMessage(context.Background(), m.SendInput(r.account.QueueURL("calberry-dead"))))
	}
	return r
}

func listDeadLetters(n int) run {
	r := withDeadLetters(n)
	defer r.close()
	done := r.command("calhook", "dead-letters list calberry")
	checkLines(n)
	return done
}

func redrive(n int) run {
	r := withDeadLetters(n)
	defer r.close()
	done := r.command("calhook", "dead-letters redrive calberry --yes")
	check(depth(r.account, "calberry") == n && depth(r.account, "calberry-dead") == 0, "not every dead letter was moved")
	return done
}

// sweep runs in Lambda, so it has a function's service times and not a laptop's.
func sweep(state dedupe.State, n int) (done run) {
	s := startServices()
	defer s.close()
	account := direct(s.Server)
	fill(account, state, time.Now().Add(-4*time.Minute), time.Millisecond, stretch{n, twoKB})
	p := startSweeper(s, vendors.Default)
	defer p.Stop()
	before := s.Usage().ItemsRead
	calls := totalCalls(s.Server)
	done.took = p.sweep()
	done.calls = totalCalls(s.Server) - calls
	done.peak = p.peak()
	check(s.Usage().ItemsRead-before >= n, "the sweeper did not read every record")
	want := 0
	if state == dedupe.Pending {
		want = n
	}
	queued := depth(account, "calberry")
	check(queued == want, "the sweeper queued %d events, want %d", queued, want)
	return done
}

func startSweeper(s *services, list vendors.List) *process {
	var queues []string
	for _, v := range list {
		queues = append(queues, v.Name+"="+direct(s.Server).QueueURL(v.Name))
	}
	return contender{"calhook", list[0], []string{work("sweeper")}, []string{"QUEUE_URLS=" + strings.Join(queues, " ")}}.start(s)
}

func (p *process) sweep() float64 { return timed(func() { testkit.Must(p.Invoke([]byte("{}"))) }) }
