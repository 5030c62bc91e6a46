package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/go-json-experiment/json"

	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/internal/local/poller"
	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/message"
)

func forwarders() []contender {
	env := []string{"DESTINATION_ID=" + standin.DestinationID(vendors.Calberry.Name)}
	return []contender{
		{"calhook", vendors.Calberry, []string{work("forwarder")}, env},
		{"Powertools", vendors.Calberry, []string{"node", "--use-openssl-ca", "powertools/node_modules/.bundle/forwarder.cjs"}, env},
	}
}

// A relay is a queue, a forwarder's instances, and an app.
type relay struct {
	who      contender
	services *services
	account  testkit.Account
	app      *app

	instances   []*process
	polling     sync.WaitGroup
	stopPolling context.CancelFunc

	mu    sync.Mutex
	times []float64 // of each invocation
}

func newRelay(who contender, events int) *relay {
	s := startServices()
	r := &relay{who: who, services: s, account: direct(s.Server), app: startApp(events)}
	store := forwarder.Store{Client: r.account.Secrets, ID: standin.DestinationID(who.vendor.Name)}
	testkit.Must(0, store.Write(context.Background(), forwarder.Destination{URL: r.app.URL, Secret: secrets.Base64Example}))
	return r
}

func (r *relay) enqueue(failOnce bool) {
	id, body := newBody(twoKB.size, typical)
	r.app.expect(body, failOnce)
	v := r.who.vendor
	m := message.Message{Vendor: v.Name, EventID: id, EventType: v.SampleType, ReceivedAt: time.Now(), Body: body}
	testkit.Must(r.account.SQS.SendMessage(context.Background(), m.SendInput(r.account.QueueURL(v.Name))))
}

// start does the part of Lambda's event source, for the default number of instances.
func (r *relay) start() {
	var ctx context.Context
	ctx, r.stopPolling = context.WithCancel(context.Background())
	source := testkit.Open((&testkit.Network{Handler: r.services.Server, Latency: serviceTimes["SQS"]}).SDK())
	for range r.who.vendor.Spec.Concurrency() {
		p := r.who.start(r.services)
		r.instances = append(r.instances, p)
		poll := poller.Poller{SQS: source.SQS, QueueURL: source.QueueURL(r.who.vendor.Name), Handle: r.invoker(p)}
		r.polling.Go(func() { poll.Run(ctx) })
	}
}

func (r *relay) invoker(p *process) poller.Handler {
	return func(_ context.Context, batch events.SQSEvent) (response events.SQSEventResponse, err error) {
		payload := testkit.Must(json.Marshal(batch))
		var answer []byte
		took := timed(func() { answer = testkit.Must(p.Invoke(payload)) })
		r.mu.Lock()
		r.times = append(r.times, took)
		r.mu.Unlock()
		testkit.Must(0, json.Unmarshal(answer, &response))
		return response, nil
	}
}

// awaitEmpty waits for the last deletes.
func (r *relay) awaitEmpty() {
	for since := time.Now(); depth(r.account, r.who.vendor.Name) > 0; time.Sleep(5 * time.Millisecond) {
		check(time.Since(since) < 5*time.Second, "%s left delivered events in the queue", r.who.name)
	}
}

func (r *relay) close() {
	r.stopPolling()
	r.polling.Wait()
	for _, p := range r.instances {
		p.Stop()
	}
	r.app.Close()
	r.services.close()
}

func forwarding() {
	backlog := sized(1000, 100)
	var clean, failing [2]drained
	for i, who := range forwarders() {
		steady, flaky := newRelay(who, backlog), newRelay(who, backlog)
		for n := range backlog {
			steady.enqueue(false)
			flaky.enqueue(n%50 == 49)
		}
		// Both mostly wait, so they do it side by side.
		var draining sync.WaitGroup
		draining.Go(func() { clean[i] = steady.drain(backlog) })
		draining.Go(func() { failing[i] = flaky.drain(backlog) })
		draining.Wait()
	}
	delays := vendorToApp()

	table("An app that takes 100 ms", "calhook", "Powertools", "Powertools ÷ calhook")
	compare := func(name string, format func(float64) string, ours, theirs float64) {
		row(name, format(ours), format(theirs), ratio(theirs, ours))
	}
	compare(fmt.Sprintf("Draining %s events", whole(backlog)), seconds, clean[0].took, clean[1].took)
	compare("Billed time for that", seconds, clean[0].billed, clean[1].billed)
	compare("The same, when every 50th fails once and waits 5 s", seconds, failing[0].took, failing[1].took)
	compare("Billed time for that", seconds, failing[0].billed, failing[1].billed)
	compare("From the vendor's request to the app's, median", ms, median(delays[0]), median(delays[1]))
	compare("Peak memory", mib, clean[0].peak, clean[1].peak)
}

type drained struct{ took, billed, peak float64 }

func (r *relay) drain(backlog int) drained {
	took := timed(func() {
		r.start()
		for range backlog {
			r.app.next()
		}
		r.awaitEmpty()
	})
	peak := r.instances[0].peak()
	r.close()
	return drained{took, billedTime(r.times), peak}
}

// vendorToApp sends lone events through calhook's receiver, and then each forwarder.
func vendorToApp() [][]float64 {
	var relays []*relay
	var receivers []*process
	for _, who := range forwarders() {
		r := newRelay(who, 1)
		r.start()
		defer r.close()
		receiver := calhook(who.vendor).start(r.services)
		defer receiver.Stop()
		relays = append(relays, r)
		receivers = append(receivers, receiver)
	}
	sample := func(i int) float64 {
		request, body := twoKB.draw(vendors.Calberry)
		relays[i].app.expect(body, false)
		payload := twoKB.encode(vendors.Calberry, request)
		time.Sleep(time.Duration(random().IntN(20)) * time.Millisecond) // out of step with the stand-in's long poll
		sent := time.Now()
		receivers[i].invoke(payload, "accepted")
		arrived := relays[i].app.next()
		relays[i].awaitEmpty()
		return float64(arrived.Sub(sent)) / float64(time.Millisecond)
	}
	inTurn(4, len(relays), sample)
	return inTurn(sized(21, 5), len(relays), sample)
}
