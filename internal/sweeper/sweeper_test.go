package sweeper_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/logline"
	"github.com/calhook/calhook/internal/sweeper"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

type rig struct {
	testkit.Account
	t       *testing.T
	standIn *standin.Server
	latency time.Duration
	log     bytes.Buffer
}

func run(t *testing.T, f func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		defer time.Sleep(2 * testkit.LateBy)
		r := &rig{t: t, standIn: standin.New(vendors.Default...)}
		r.Account = testkit.Open((&testkit.Network{Handler: r.standIn}).SDK())
		f(r)
	})
}

func record(id string, state dedupe.State, age time.Duration) dedupe.Record {
	return dedupe.Record{Key: dedupe.Key{Vendor: "calberry", ID: id}, State: state, ReceivedAt: time.Now().Add(-age), Body: dedupe.Compress([]byte("{}"))}
}

// minute waits for the next run, and makes it in a new process.
func (r *rig) minute(faults func(string) testkit.Fault) (*testkit.Network, error) {
	time.Sleep(time.Until(time.Now().Truncate(time.Minute).Add(time.Minute)))
	network := &testkit.Network{Handler: r.standIn, Latency: r.latency}
	network.Break(faults)
	queues := map[string]string{"calberry": r.QueueURL("calberry")}
	start := time.Now()
	err := sweeper.New(network.SDK(), standin.Table, standin.Bucket, queues, logline.New(&r.log)).Run(r.t.Context())
	if took := time.Since(start); took > 55*time.Second {
		r.t.Errorf("a run took %s", took)
	}
	return network, err
}

func (r *rig) expect(alarm bool, queued string) {
	r.t.Helper()
	_, err := r.minute(nil)
	var ids []string
	for _, m := range r.Drain("calberry") {
		ids = append(ids, m.EventID+m.ReplayID)
	}
	if got := strings.Join(ids, " "); got != queued || (err != nil) != alarm {
		r.t.Errorf("it queued %q and returned %v; want %q, and an alarm: %t\n%s", got, err, queued, alarm, &r.log)
	}
}

func TestARecordIsLeftAloneForAMinute(t *testing.T) {
	run(t, func(r *rig) {
		time.Sleep(time.Second)
		r.Store(record("pending", dedupe.Pending, 0))
		r.Store(record("queued", dedupe.Queued, 0))
		r.expect(false, "")
		r.expect(false, "pending")
		r.expect(false, "")
		if state := r.Record("calberry", "pending").State; state != dedupe.Queued {
			t.Errorf("it is %s", state)
		}
	})
}

func TestEveryCallBrokenEveryWay(t *testing.T) {
	for _, call := range []string{"GetItem", "Query", "BatchGetItem", "GetObject", "copy", "SendMessageBatch", "confirm", "save"} {
		for _, fault := range testkit.Faults {
			t.Run(fmt.Sprint(call, "/", fault), func(t *testing.T) {
				run(t, func(r *rig) {
					large := record("large", dedupe.Pending, time.Minute)
					large.Body, large.Object, large.ObjectSize = nil, "bodies/calberry/a", 1025<<10
					testkit.Check(t, r.Bucket.Put(r.t.Context(), large.Object, bytes.Repeat([]byte("1"), large.ObjectSize)))
					r.Store(large)

					network, err := r.minute(testkit.Always(call, fault))
					if network.Calls()[call] == 0 || (err == nil) != (fault == testkit.Slow) {
						t.Errorf("the run returned %v", err)
					}
					_, err = r.minute(nil)
					testkit.Check(t, err)
					time.Sleep(testkit.LateBy)
					if got := r.Drain("calberry"); len(got) != 1 || len(got[0].Body) != large.ObjectSize || r.Record("calberry", "large").State != dedupe.Queued {
						t.Errorf("%d messages in the end", len(got))
					}
				})
			})
		}
	}
}

func TestOneRecordHoldsUpNoOther(t *testing.T) {
	run(t, func(r *rig) {
		noBody := record("no body", dedupe.Pending, time.Hour)
		noBody.Body = nil
		r.Store(noBody)
		r.Store(record("a", dedupe.Pending, time.Hour))
		r.expect(true, "a")
		// Nothing can be done for it here, so the alarm may clear. Doctor still knows.
		r.expect(false, "")
		if lost := testkit.Must(sweeper.ReadPlace(r.t.Context(), r.Ledger, "calberry")).Lost; fmt.Sprint(lost) != "[no body]" {
			t.Errorf("it remembers %v", lost)
		}

		r.Store(record("later format", dedupe.Pending, 0))
		testkit.Must(r.Ledger.Client.UpdateItem(r.t.Context(), &dynamodb.UpdateItemInput{
			TableName: &r.Ledger.Table, Key: map[string]types.AttributeValue{"pk": &types.AttributeValueMemberS{Value: "calberry#later format"}},
			UpdateExpression: new("SET v = :v"), ExpressionAttributeValues: map[string]types.AttributeValue{":v": &types.AttributeValueMemberN{Value: "9"}},
		}))
		r.Store(record("b", dedupe.Pending, 0))
		r.expect(false, "")
		r.expect(true, "b")
		r.expect(true, "")
	})
}

func TestAnOutageOfTheQueueIsCaughtUp(t *testing.T) {
	run(t, func(r *rig) {
		for i := range 700 {
			r.Store(record(fmt.Sprint(i), dedupe.Pending, time.Duration(i)*time.Second))
		}
		for range 3 {
			if _, err := r.minute(testkit.Always("SendMessageBatch", testkit.Denied)); err == nil {
				t.Error("no alarm")
			}
		}
		_, err := r.minute(nil)
		if n := len(r.Drain("calberry")); n != 700 || err != nil {
			t.Errorf("%d were queued, and then %v", n, err)
		}
	})
}

func TestAnOldLedgerDoesNotDelayNewEvents(t *testing.T) {
	run(t, func(r *rig) {
		for i := range 3000 {
			r.Store(record(fmt.Sprint(i), dedupe.Queued, time.Hour+time.Duration(i)*time.Minute))
		}
		r.Store(record("released", dedupe.Pending, time.Hour-time.Minute))
		r.Store(record("new", dedupe.Pending, time.Second))
		r.latency = 1500 * time.Millisecond // so that one run cannot read it all
		r.expect(true, "new")
		for runs := 1; ; runs++ {
			if _, err := r.minute(nil); err == nil || runs == 4 {
				break
			}
		}
		r.expect(false, "released")
	})
}

func TestARecordThatReachesTheIndexLate(t *testing.T) {
	run(t, func(r *rig) {
		r.expect(false, "")
		r.expect(false, "")
		r.Store(record("late", dedupe.Pending, 90*time.Second))
		for range 13 {
			r.expect(false, "")
		}
		r.expect(false, "late")
	})
}

func TestEachRecordIsReadOnce(t *testing.T) {
	run(t, func(r *rig) {
		for minute := range 40 {
			for i := 0; minute < 20 && i < 50; i++ {
				r.Store(record(fmt.Sprint(minute, "-", i), dedupe.Queued, 0))
			}
			testkit.Must(r.minute(nil))
		}
		// Once from the table and twice from the index, and the place on each run.
		if read := r.standIn.Usage().ItemsRead; read != 3*1000+39 || r.log.Len() > 0 {
			t.Errorf("it read %d items, and logged %q", read, &r.log)
		}
		if place := testkit.Must(sweeper.ReadPlace(r.t.Context(), r.Ledger, "calberry")); len(place.Swept) > 15 || place.Backlog != nil {
			t.Errorf("its place grows: %+v", place)
		}
	})
}
