package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/internal/local/poller"
	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/testkit/lambdarun"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

var forwardingVendor = testkit.Must(vendors.New(vendors.Spec{Name: "calspark", Forward: true}))

// A relay is a forwarding vendor's part of a stack, with its built receiver running.
type relay struct {
	testkit.Account
	t        *testing.T
	vendor   vendors.Vendor
	standIn  http.Handler
	receiver *lambdarun.Function
}

func newRelay(t *testing.T, v vendors.Vendor) relay {
	standIn := standin.New(v)
	endpoint := serve(t, standIn).URL
	return relay{testkit.Open(stack.LocalSDK(endpoint)), t, v, standIn, start(t, command(v, endpoint))}
}

func (r relay) forwardTo(d forwarder.Destination) {
	testkit.Check(r.t, forwarder.Store{Client: r.Secrets, ID: standin.DestinationID(r.vendor.Name)}.Write(r.t.Context(), d))
}

// receive is the vendor sending an event. A nil body is the sample's.
func (r relay) receive(id string, body []byte) {
	d := vendors.Delivery{Event: vendors.Event{ID: id}, Body: body, At: time.Now(), Secrets: []string{r.vendor.ExampleSecret()}}
	expect(r.t, r.receiver, testkit.Sign(r.vendor, d).Encode(r.vendor.Path(), time.Now(), false), accepted)
}

// startForwarder starts a new instance, which reaches AWS at that endpoint.
func (r relay) startForwarder(endpoint string) *lambdarun.Function {
	cmd := exec.Command(filepath.Join(binaries, "forwarder"))
	cmd.Env = append(lambdarun.Env("Forwarder", endpoint),
		"TABLE_NAME="+standin.Table, "QUEUE_URL="+r.QueueURL(r.vendor.Name), "DESTINATION_ID="+standin.DestinationID(r.vendor.Name))
	return start(r.t, cmd)
}

// poll is Lambda's event source, handing f one batch.
func (r relay) poll(f *lambdarun.Function) (batch events.SQSEvent, err error) {
	invoke := func(_ context.Context, given events.SQSEvent) (response events.SQSEventResponse, err error) {
		batch = given
		payload, err := f.Invoke(testkit.Must(json.Marshal(batch)))
		if err != nil {
			return response, err
		}
		err = json.Unmarshal(payload, &response)
		return response, err
	}
	_, err = poller.Poller{SQS: r.SQS, QueueURL: r.QueueURL(r.vendor.Name), Handle: invoke}.Once(r.t.Context(), 0)
	return batch, err
}

// skipTheWait ends the visibility timeout of a batch, none of which may have been deleted.
func (r relay) skipTheWait(batch events.SQSEvent) {
	for _, record := range batch.Records {
		_, err := r.SQS.ChangeMessageVisibility(r.t.Context(),
			&sqs.ChangeMessageVisibilityInput{QueueUrl: new(r.QueueURL(r.vendor.Name)), ReceiptHandle: &record.ReceiptHandle})
		testkit.Check(r.t, err)
	}
}

// outcome is an event's state, attempts and last HTTP status.
func (r relay) outcome(id string) string {
	s := testkit.Must(forwarder.ReadStatus(r.t.Context(), r.Ledger, dedupe.Key{Vendor: r.vendor.Name, ID: id}))
	return fmt.Sprintf("%s %d %d", s.State, s.Attempts, s.Code)
}

// When the function dies, the app has taken four events, has refused three, and is still busy with three.
func TestForwarderKilledInTheMiddleOfABatch(t *testing.T) {
	r := newRelay(t, forwardingVendor)
	first := map[string]int{"a": 200, "b": 200, "c": 200, "d": 200, "e": 500, "f": 500, "g": 500, "h": 0, "i": 0, "j": 0}
	var mu sync.Mutex
	webhookIDs := map[string][]string{}
	app := serve(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		id := request.Header.Get("Calhook-Event-Id")
		mu.Lock()
		webhookIDs[id] = append(webhookIDs[id], request.Header.Get("Webhook-Id"))
		mu.Unlock()
		switch {
		case request.Header.Get("Calhook-Attempt") != "1":
		case first[id] == 0:
			<-request.Context().Done()
		default:
			w.WriteHeader(first[id])
		}
	}))
	r.forwardTo(testkit.Must(forwarder.Local(app.URL)))
	for id := range first {
		r.receive(id, nil)
	}

	victim := r.startForwarder(r.Endpoint)
	halfway := func() bool {
		for id, status := range first {
			if status != 0 && r.outcome(id) == " 0 0" {
				return false
			}
		}
		mu.Lock()
		defer mu.Unlock()
		return len(webhookIDs) == 10
	}
	var killer sync.WaitGroup
	killer.Go(func() {
		for deadline := time.Now().Add(time.Minute); !halfway() && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
		_ = victim.Cmd.Process.Kill()
	})
	batch, err := r.poll(victim)
	killer.Wait()
	if len(batch.Records) != 10 || fmt.Sprint(err) != "the process ended: signal: killed" {
		t.Fatalf("a batch of %d ended in %v", len(batch.Records), err)
	}

	r.skipTheWait(batch)
	testkit.Must(r.poll(r.startForwarder(r.Endpoint)))
	mu.Lock()
	defer mu.Unlock()
	for id := range first {
		seen := webhookIDs[id]
		if len(seen) != 2 || seen[0] != seen[1] || r.outcome(id) != "delivered 2 200" {
			t.Errorf("%s is %s, and came as %v", id, r.outcome(id), seen)
		}
	}
	attributes := testkit.Must(r.SQS.GetQueueAttributes(t.Context(), &sqs.GetQueueAttributesInput{
		QueueUrl: new(r.QueueURL(r.vendor.Name)), AttributeNames: []types.QueueAttributeName{"All"},
	})).Attributes
	if attributes["ApproximateNumberOfMessages"] != "0" || attributes["ApproximateNumberOfMessagesNotVisible"] != "0" {
		t.Errorf("the queue is not empty: %v", attributes)
	}
}
