package receiver_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/receiver"
	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

// A rig is one vendor's stack, under synctest's clock.
type rig struct {
	testkit.Account
	t       *testing.T
	vendor  vendors.Vendor
	secret  string
	standIn *standin.Server
	config  receiver.Config
}

// A process is one execution environment, with its own cache and network.
type process struct {
	*testkit.Network
	*receiver.Receiver
	rig *rig
	log bytes.Buffer
}

// run gives f a fresh rig, and then lets late calls land.
func run(t *testing.T, v vendors.Vendor, f func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		defer time.Sleep(2 * testkit.LateBy)
		f(newRig(t, v))
	})
}

func eachVendor(t *testing.T, f func(*rig)) {
	for _, v := range testkit.Vendors {
		t.Run(v.Name, func(t *testing.T) { run(t, v, f) })
	}
}

func newRig(t *testing.T, v vendors.Vendor) *rig {
	r := &rig{t: t, vendor: v, secret: v.ExampleSecret(), standIn: standin.New(testkit.Vendors...)}
	r.Account = testkit.Open((&testkit.Network{Handler: r.standIn}).SDK())
	r.configure("BUCKET", standin.Bucket)
	return r
}

// configure gives the processes that start from now on the stack's settings, but for one.
func (r *rig) configure(name, value string) {
	settings := map[string]string{"TABLE_NAME": standin.Table, "BUCKET": standin.Bucket, "QUEUE_URL": r.QueueURL(r.vendor.Name), "SECRET_ID": r.vendor.Name}
	settings[name] = value
	r.config = testkit.Must(receiver.LoadConfig(func(name string) string { return settings[name] }))
}

func (r *rig) start() *process {
	p := &process{Network: &testkit.Network{Handler: r.standIn, Latency: 5 * time.Millisecond}, rig: r}
	p.Receiver = receiver.New(r.vendor, r.config, p.SDK(), receiver.LogTo(&p.log, "a-function"))
	return p
}

// request is a sample event, signed now. Its body is the same on each retry.
func (r *rig) request(id, key string) gateway.Request {
	event := vendors.Event{ID: id, Type: r.vendor.SampleType}
	return testkit.Sign(r.vendor, vendors.Delivery{Event: event, Body: r.vendor.Sample(event, time.Unix(0, 0)), At: time.Now(), Secrets: []string{key}})
}

func (r *rig) expectMessages(want int) {
	r.t.Helper()
	if got := len(r.Drain(r.vendor.Name)); got != want {
		r.t.Errorf("the queue has %d messages, want %d", got, want)
	}
}

type outcome struct {
	answer.Answer
	status int
	took   time.Duration
}

func (p *process) invoke(ctx context.Context, payload []byte) outcome {
	start := time.Now()
	var response gateway.Response
	testkit.Must(0, json.Unmarshal(testkit.Must(p.Invoke(ctx, payload)), &response))
	o := outcome{status: response.Status, took: time.Since(start)}
	testkit.Must(0, json.Unmarshal([]byte(response.Body), &o.Answer))
	return o
}

func (p *process) post(request gateway.Request) outcome {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return p.invoke(ctx, request.Encode(p.rig.vendor.Path(), time.Now(), false))
}

func (p *process) expect(request gateway.Request, want answer.Result) outcome {
	p.rig.t.Helper()
	o := p.post(request)
	if o.Result != want {
		p.rig.t.Errorf("got %d %s (%s), want %s", o.status, o.Result, o.Detail, want)
	}
	return o
}

// answerWith makes one operation get a fixed reply, and have no effect.
func (p *process) answerWith(operation string, status int, body string) {
	p.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if standin.Operation(r) != operation {
			p.rig.standIn.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(status)
		testkit.Must(w.Write([]byte(body)))
	})
}

// lastLine is the latest log line.
func (p *process) lastLine() (line map[string]any) {
	lines := bytes.Split(bytes.TrimSpace(p.log.Bytes()), []byte("\n"))
	testkit.Must(0, json.Unmarshal(lines[len(lines)-1], &line))
	return line
}
