package main

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"runtime"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

// One record in soughtEvery has this member, and the search is in another case.
const (
	sought      = `"guest":"Jane@Example.com"`
	search      = "--match jane@example.com"
	soughtEvery = 100
)

// A stretch is a run of like events in a ledger.
type stretch struct {
	count int
	event
}

// An entry is what the checks know of a record.
type entry struct {
	id       string
	checksum uint32
	sought   bool
}

// checksum ignores the spaces between JSON's tokens.
func checksum(body []byte) uint32 {
	value := jsontext.Value(body).Clone()
	testkit.Must(0, value.Compact())
	return crc32.ChecksumIEEE(value)
}

// fill stores Calberry's records at even steps from a time on, and gives them oldest first.
func fill(a testkit.Account, state dedupe.State, at time.Time, step time.Duration, stretches ...stretch) (entries []entry) {
	var storing errgroup.Group
	storing.SetLimit(runtime.NumCPU())
	for _, s := range stretches {
		for range s.count {
			isSought := len(entries)%soughtEvery == 0
			next := s.content
			if isSought {
				next = startingWith(sought, next)
			}
			id, body := newBody(s.size, next)
			entries = append(entries, entry{id, checksum(body), isSought})
			r := dedupe.Record{Key: dedupe.Key{Vendor: vendors.Calberry.Name, ID: id}, Type: vendors.Calberry.SampleType, State: state, ReceivedAt: at}
			at = at.Add(step)
			storing.Go(func() error { return store(a, r, body) })
		}
	}
	testkit.Must(0, storing.Wait())
	return entries
}

func startingWith(first string, rest func() string) func() string {
	started := false
	return func() string {
		if started {
			return rest()
		}
		started = true
		return first
	}
}

func store(a testkit.Account, r dedupe.Record, body []byte) error {
	if len(body) <= dedupe.MaxBody {
		r.Body = dedupe.Compress(body)
		a.Store(r)
		return nil
	}
	r.Object = bucket.Bodies.NewKey(r.Vendor, r.ID)
	r.ObjectSize = len(body)
	a.Store(r)
	return a.Bucket.Put(context.Background(), r.Object, body)
}

// A ledger runs commands over all of its records, and checks every line and the order.
type ledger struct {
	*remote
	oldestFirst, newestFirst, matches []entry
}

func newLedger(stretches ...stretch) ledger {
	l := ledger{remote: startRemote()}
	l.oldestFirst = fill(l.account, dedupe.Queued, time.Now().Add(-72*time.Hour), time.Second, stretches...)
	l.newestFirst = slices.Clone(l.oldestFirst)
	slices.Reverse(l.newestFirst)
	l.matches = slices.DeleteFunc(slices.Clone(l.newestFirst), func(e entry) bool { return !e.sought })
	runtime.GC()
	return l
}

func checkOrder(want []entry, right func(entry, line) bool) {
	n := printed(func(i int, l line) {
		check(i < len(want) && l.EventID == want[i].id, "line %d is out of place: %s", i+1, l.EventID)
		check(right(want[i], l), "line %d is wrong: %s", i+1, l.EventID)
	})
	check(n == len(want), "the command printed %d lines, want %d", n, len(want))
}

func (l ledger) list(program, flags string, want []entry) run {
	done := l.command(program, "events list "+flags)
	checkOrder(want, func(_ entry, got line) bool { return got.Body == nil })
	return done
}

// latest is the median of several runs, since one is too short to time.
func (l ledger) latest(program string) run {
	runs := make([]run, 9)
	for i := range runs {
		runs[i] = l.list(program, "", l.newestFirst[:20])
	}
	slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.took, b.took) })
	return runs[len(runs)/2]
}

func (l ledger) export() run {
	done := l.command("calhook", "events list --limit 0 --bodies")
	checkOrder(l.newestFirst, func(want entry, got line) bool { return checksum(got.Body) == want.checksum })
	return done
}

func (l ledger) replay(program string) run {
	done := l.command(program, "events replay calberry --since 7d --yes")
	checkOrder(l.oldestFirst, func(_ entry, got line) bool { return got.Result == "replayed" })
	queued := depth(l.account, vendors.Calberry.Name)
	check(queued == len(l.oldestFirst), "%s queued %d of %d events", program, queued, len(l.oldestFirst))
	url := l.account.QueueURL(vendors.Calberry.Name)
	testkit.Must(l.account.SQS.PurgeQueue(context.Background(), &sqs.PurgeQueueInput{QueueUrl: &url}))
	return done
}

func longLedger() {
	records := sized(100_000, 5000)
	l := newLedger(stretch{records, twoKB})
	defer l.close()
	table(whole(records)+" records of 2 KB", "Time", "CPU", "Calls", "Peak memory", "Last release", "Release ÷ calhook")
	compare := func(name string, ours, released run) {
		row(name, seconds(ours.took), seconds(ours.cpu), whole(ours.calls), mib(ours.peak), seconds(released.took), ratio(released.took, ours.took))
	}
	const release = "release/calhook"
	compare("`list`, the latest 20", l.latest("calhook"), l.latest(release))
	listed := l.list(release, "--limit 0", l.newestFirst)
	compare("`list --limit 0`", l.list("calhook", "--limit 0", l.newestFirst), listed)
	compare("`list --match`", l.list("calhook", search, l.matches), listed)
	compare("`list --bodies --json`", l.export(), listed)
	compare("`replay`", l.replay("calhook"), l.replay(release))
	fmt.Println("\nThe last release can neither search nor export, so those two stand beside its plain list.")
}

func largeLedgers() {
	small := stretch{sized(2000, 1000), twoKB}
	inRecord := stretch{sized(200, 100), event{size: dedupe.MaxBody, content: noise}}
	inBucket := stretch{sized(30, 12), largest}
	table("Ledger", "`list`", "`--match`", "`--bodies`", "`replay`", "Last release's `replay`")
	cell := func(done run) string { return seconds(done.took) + ", " + mib(done.peak) }
	for _, c := range []struct {
		name      string
		stretches []stretch
	}{
		{whole(inRecord.count) + " of 350 KiB", []stretch{inRecord}},
		{whole(inBucket.count) + " of 4 MiB", []stretch{inBucket}},
		// A list and a replay start from opposite ends.
		{"Both, between two runs of " + whole(small.count) + " small ones", []stretch{small, inRecord, inBucket, small}},
	} {
		l := newLedger(c.stretches...)
		released := "Cannot"
		if !slices.ContainsFunc(c.stretches, func(s stretch) bool { return s.size > dedupe.MaxBody }) {
			released = cell(l.replay("release/calhook"))
		}
		row(c.name, cell(l.list("calhook", "--limit 0", l.newestFirst)), cell(l.list("calhook", search, l.matches)),
			cell(l.export()), cell(l.replay("calhook")), released)
		l.close()
	}
}
