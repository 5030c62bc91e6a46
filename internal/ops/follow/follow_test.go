package follow_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/ops/follow"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/pkg/dedupe"
)

func TestEachRecordIsVisitedOnceAndReadAboutOnce(t *testing.T) {
	for state, want := range map[dedupe.State]struct {
		visits    string
		itemsRead int
	}{
		"":             {"stuck@1s queued@1s in flight@1s late@16s", 4 + 7},
		dedupe.Pending: {"stuck@16s", 4 + 4},
	} {
		synctest.Test(t, func(t *testing.T) {
			standIn, start := standin.New(), time.Now()
			account := testkit.Open((&testkit.Network{Handler: standIn}).SDK())
			store := func(id string, state dedupe.State, ms time.Duration) {
				account.Store(dedupe.Record{Key: dedupe.Key{Vendor: "a", ID: id}, State: state, ReceivedAt: start.Add(ms * time.Millisecond)})
			}
			go func() {
				time.Sleep(500 * time.Millisecond)
				store("stuck", dedupe.Pending, 200)
				store("queued", dedupe.Queued, 300)
				store("in flight", dedupe.Pending, 400)
				time.Sleep(5 * time.Second)
				store("late", dedupe.Queued, 100)
				testkit.Check(t, account.Ledger.Confirm(t.Context(), dedupe.Key{Vendor: "a", ID: "in flight"}))
			}()

			ctx, cancel := context.WithTimeout(t.Context(), time.Minute+time.Millisecond)
			defer cancel()
			var visits []string
			f := follow.Follower{Ledger: account.Ledger, Now: time.Now, Query: dedupe.Query{Vendors: []string{"a"}, State: state, Since: start}}
			testkit.Check(t, f.Run(ctx, func(records []dedupe.Record) error {
				for _, r := range records {
					visits = append(visits, fmt.Sprint(r.ID, "@", time.Since(start)))
				}
				return nil
			}))
			if got := strings.Join(visits, " "); got != want.visits || standIn.Usage().ItemsRead != want.itemsRead {
				t.Errorf("state %q: visited %s, and read %d items", state, got, standIn.Usage().ItemsRead)
			}
		})
	}
}
