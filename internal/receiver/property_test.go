package receiver_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"pgregory.net/rapid"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/pkg/message"
)

func TestMain(m *testing.M) {
	testkit.Must(0, flag.Set("rapid.seed", "1")) // the command line can still choose another
	os.Exit(m.Run())
}

// A history is a set of deliveries that overlap as their times dictate.
type history struct {
	Vendor     int
	Deliveries []attempt
}

type attempt struct {
	Event   string
	After   time.Duration
	Latency time.Duration
	Faults  map[string][]testkit.Fault // for each try of each call
}

var histories = rapid.Custom(func(t *rapid.T) history {
	const ms = time.Millisecond
	attempts := rapid.Custom(func(t *rapid.T) attempt {
		a := attempt{
			Event:   rapid.SampledFrom([]string{"a", "b"}).Draw(t, "event"),
			After:   rapid.SampledFrom([]time.Duration{0, 7 * ms, 6 * time.Minute, 15 * ms, time.Minute, 299 * time.Second, 30 * time.Minute}).Draw(t, "after"),
			Latency: time.Duration(rapid.IntRange(1, 90).Draw(t, "latency")) * ms,
			Faults:  map[string][]testkit.Fault{},
		}
		for _, call := range []string{"secret", "pin", "claim", "send", "confirm"} {
			a.Faults[call] = rapid.SliceOfN(rapid.SampledFrom(testkit.Faults), 0, 3).Draw(t, call)
			if rapid.Bool().Draw(t, "healthy") {
				a.Faults[call] = nil
			}
		}
		return a
	})
	return history{rapid.IntRange(0, len(testkit.Vendors)-1).Draw(t, "vendor"), rapid.SliceOfN(attempts, 2, 8).Draw(t, "deliveries")}
})

// A design handles one delivery, and reports whether it acknowledged it.
type design func(p *process, id string) bool

func claimSendConfirm(p *process, id string) bool {
	return p.post(p.rig.request(id, p.rig.secret)).status == 200
}

// putThenSend is the usual shortcut: any record at all makes a duplicate.
func putThenSend(p *process, id string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), budget)
	defer cancel()
	account, vendor := testkit.Open(p.SDK()), p.rig.vendor.Name
	_, err := account.Ledger.Client.PutItem(ctx, &dynamodb.PutItemInput{
		TableName:           aws.String(standin.Table),
		Item:                map[string]types.AttributeValue{"pk": &types.AttributeValueMemberS{Value: id}},
		ConditionExpression: aws.String("attribute_not_exists(pk)"),
	})
	if err != nil {
		return strings.Contains(err.Error(), "ConditionalCheckFailed")
	}
	_, err = account.SQS.SendMessage(ctx, message.Message{Vendor: vendor, EventID: id, Body: []byte("{}")}.SendInput(account.QueueURL(vendor)))
	return err == nil
}

// A witness watches the services, and knows nothing of the design.
type witness struct {
	sync.Mutex
	rig        *rig
	messages   map[string]int
	firstDone  map[[2]string]time.Time // by call and event
	violations []string
	repeats    int
}

func (w *witness) deliver(d design, a attempt) {
	time.Sleep(a.After)
	p, tries := w.rig.start(), map[string]int{}
	p.Latency = a.Latency
	p.Break(func(call string) testkit.Fault {
		tries[call]++
		if tries[call] > len(a.Faults[call]) {
			return testkit.None
		}
		return a.Faults[call][tries[call]-1]
	})
	p.Applied = func(call string) {
		w.Lock()
		defer w.Unlock()
		if key := [2]string{call, a.Event}; w.firstDone[key].IsZero() {
			w.firstDone[key] = time.Now()
		}
	}
	acknowledged := d(p, a.Event) && !p.Killed()
	w.Lock()
	defer w.Unlock()
	w.consume()
	if acknowledged && w.messages[a.Event] == 0 {
		w.violations = append(w.violations, "lost: "+a.Event+" was acknowledged but not queued")
	}
}

func (w *witness) consume() {
	for _, m := range w.rig.Drain(w.rig.vendor.Name) {
		w.messages[m.EventID]++
	}
}

func play(t *testing.T, d design, h history) *witness {
	w := &witness{messages: map[string]int{}, firstDone: map[[2]string]time.Time{}}
	run(t, testkit.Vendors[h.Vendor], func(r *rig) {
		w.rig = r
		var running sync.WaitGroup
		for _, a := range h.Deliveries {
			running.Go(func() { w.deliver(d, a) })
		}
		running.Wait()
		for _, event := range []string{"a", "b"} { // the vendor's last retry finds AWS well
			w.deliver(d, attempt{Event: event, After: 2 * testkit.LateBy})
		}
	})
	for _, event := range []string{"a", "b"} {
		n, sent, confirmed := w.messages[event], w.firstDone[[2]string{"send", event}], w.firstDone[[2]string{"confirm", event}]
		// A delivery that claimed just before the confirmation can land its send this much later.
		straggler := budget + testkit.LateBy
		switch {
		case n == 0:
			w.violations = append(w.violations, "lost: "+event+" never reached the queue")
		case n > 1 && confirmed.Add(straggler).Before(sent.Add(5*time.Minute)):
			w.violations = append(w.violations, fmt.Sprintf("repeated: %s was confirmed in good time, yet came %d times", event, n))
		case n > 1:
			w.repeats++
		}
	}
	return w
}

func TestNothingIsLost(t *testing.T) {
	repeats := 0
	rapid.Check(t, func(rt *rapid.T) {
		w := play(t, claimSendConfirm, histories.Draw(rt, "history"))
		repeats += w.repeats
		if w.violations != nil {
			rt.Fatal(w.violations)
		}
	})
	if repeats == 0 {
		t.Error("no history reached the documented repeat, so the window was not tested")
	}
}

func TestThePropertyCatchesPutThenSend(t *testing.T) {
	const tried = 30
	caught := 0
	for seed := range tried {
		if v := play(t, putThenSend, histories.Example(seed)).violations; v != nil && strings.HasPrefix(v[0], "lost") {
			caught++
		}
	}
	t.Logf("put, then send lost an event in %d of %d histories", caught, tried)
	if caught == 0 {
		t.Fail()
	}
}
