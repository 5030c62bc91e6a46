package replay_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/ops/replay"
	"github.com/calhook/calhook/internal/resend"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/pkg/dedupe"
)

const events = 250

type rig struct {
	testkit.Account
	network *testkit.Network
	// spoil makes SQS fail the entries whose body it matches.
	spoil atomic.Pointer[regexp.Regexp]
}

// newRig stores events, five to a millisecond and every tenth pending.
func newRig(n int, padding string) *rig {
	r, standIn := &rig{}, standin.New(testkit.Vendors...)
	r.Account = testkit.Open((&testkit.Network{Handler: standIn}).SDK())
	r.network = &testkit.Network{Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if spoil := r.spoil.Load(); spoil != nil {
			req.Body = io.NopCloser(strings.NewReader(spoil.ReplaceAllString(string(testkit.Must(io.ReadAll(req.Body))), `\u0000`)))
		}
		standIn.ServeHTTP(w, req)
	})}
	for i := range n {
		record := dedupe.Record{Key: dedupe.Key{Vendor: "calberry", ID: fmt.Sprint(i)}, State: dedupe.Queued, ReceivedAt: time.UnixMilli(int64(i / 5))}
		record.Body = dedupe.Compress(fmt.Appendf(nil, "body%d.%s", i, padding))
		if i%10 == 0 {
			record.State = dedupe.Pending
		}
		r.Store(record)
	}
	return r
}

// run carries out a plan, and checks that the report is exactly what the queue got.
func (r *rig) run(ctx context.Context, t *testing.T, plan replay.Plan, afterPage func()) (replay.Plan, int, error) {
	t.Helper()
	client := testkit.Open(r.network.SDK())
	reported, queued := map[string]string{}, map[string]string{}
	left, err := replay.Replayer{Sender: client.Sender("calberry")}.Run(ctx, plan, func(outcomes []resend.Outcome) {
		for _, o := range outcomes {
			switch o.Result {
			case resend.Replayed:
				reported[o.ID] = "rp"
			case resend.Finished:
				reported[o.ID] = ""
			}
		}
		afterPage()
	})
	for _, m := range r.Drain("calberry") {
		queued[m.EventID] = m.ReplayID
	}
	if diff := cmp.Diff(queued, reported); diff != "" {
		t.Errorf("-queued +reported:\n%s", diff)
	}
	return testkit.Must(replay.ParseToken(testkit.Must(left.Token()))), len(queued), err
}

func everything() replay.Plan {
	return replay.Plan{Vendor: "calberry", ReplayID: "rp", Range: &replay.Range{}}
}

func TestStopsAndResumes(t *testing.T) {
	for name, c := range map[string]struct {
		trouble func(*rig, context.CancelFunc)
		sent    int
	}{
		"interrupted":     {func(_ *rig, interrupt context.CancelFunc) { interrupt() }, 100},
		"SQS down":        {func(r *rig, _ context.CancelFunc) { r.network.Break(testkit.Always("SendMessageBatch", testkit.Error)) }, 100},
		"ledger down":     {func(r *rig, _ context.CancelFunc) { r.network.Break(testkit.Always("BatchGetItem", testkit.Denied)) }, 100},
		"entries refused": {func(r *rig, _ context.CancelFunc) { r.spoil.Store(regexp.MustCompile(`body1(20|37|99)\.`)) }, 247},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(events, "")
				ctx, interrupt := context.WithCancel(t.Context())
				defer interrupt()
				left, sent, err := r.run(ctx, t, everything(), func() { c.trouble(r, interrupt) })
				if err == nil || sent != c.sent {
					t.Fatalf("sent %d, then %v", sent, err)
				}

				r.network.Break(nil)
				r.spoil.Store(nil)
				time.Sleep(time.Hour) // so that SQS would not hide a repeat
				if _, rest, err := r.run(t.Context(), t, left, func() {}); err != nil || sent+rest != events {
					t.Errorf("resumed with %d more, then %v", rest, err)
				}
				for page, err := range r.Ledger.List(t.Context(), dedupe.Query{Vendors: []string{"calberry"}, State: dedupe.Pending}) {
					t.Errorf("%d are still pending (%v)", len(page), err)
				}
			})
		})
	}
}

func TestAFailedEntryIsTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(5, "")
		r.spoil.Store(regexp.MustCompile(`body3\.`))
		time.AfterFunc(time.Millisecond, func() { r.spoil.Store(nil) })
		if _, sent, err := r.run(t.Context(), t, everything(), func() {}); sent != 5 || err != nil || r.network.Calls()["SendMessageBatch"] != 2 {
			t.Errorf("sent %d, then %v", sent, err)
		}
	})
}

func TestLargeBodiesSplitTheBatch(t *testing.T) {
	r := newRig(7, strings.Repeat("x", 350<<10))
	if _, sent, err := r.run(t.Context(), t, everything(), func() {}); sent != 7 || err != nil {
		t.Errorf("sent %d, then %v", sent, err)
	}
}
