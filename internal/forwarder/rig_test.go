package forwarder_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/internal/local/poller"
	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/logline"
	"github.com/calhook/calhook/internal/resend"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
	"github.com/calhook/calhook/pkg/message"
)

const appURL = "https://password.example/password"

var vendor = testkit.Must(vendors.New(vendors.Spec{Name: "calberry", Forward: true}))

// A rig is a queue with the template's settings, its forwarder, and an app.
type rig struct {
	testkit.Account
	t           *testing.T
	network     *testkit.Network
	store       forwarder.Store
	destination forwarder.Destination
	forwarder   *forwarder.Forwarder
	timeout     time.Duration // the function's
	log         bytes.Buffer

	mu    sync.Mutex
	app   http.HandlerFunc
	posts []post
}

type post struct {
	at     time.Time
	header http.Header
	body   []byte
}

func newRig(t *testing.T) *rig {
	standIn := standin.New(vendor)
	r := &rig{t: t, network: &testkit.Network{Handler: standIn}, timeout: 45 * time.Second, app: answer(200)}
	r.Account = testkit.Open((&testkit.Network{Handler: standIn}).SDK())
	r.store = forwarder.Store{Client: r.Secrets, ID: standin.DestinationID("calberry")}
	config := forwarder.Config{Table: standin.Table, QueueURL: r.QueueURL("calberry"), DestinationID: r.store.ID, Function: "Forwarder"}
	r.forwarder = forwarder.New(config, r.network.SDK(), logline.New(&r.log))
	return r
}

// run gives f a rig under synctest's clock, with its destination set.
func run(t *testing.T, f func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		defer time.Sleep(2 * testkit.LateBy)
		r := newRig(t)
		forwarder.UseTransport(t, r)
		r.forwardTo(appURL)
		f(r)
	})
}

func (r *rig) forwardTo(address string) {
	r.destination.URL = address
	r.destination.Rotate()
	testkit.Check(r.t, r.store.Write(r.t.Context(), r.destination))
}

func answer(status int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
	}
}

func (r *rig) RoundTrip(request *http.Request) (*http.Response, error) {
	r.mu.Lock()
	r.posts = append(r.posts, post{time.Now(), request.Header, testkit.Must(io.ReadAll(request.Body))})
	r.mu.Unlock()
	w := httptest.NewRecorder()
	r.app(w, request)
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	return w.Result(), nil
}

func (r *rig) enqueue(m message.Message) {
	m.Vendor = "calberry"
	if m.Body == nil {
		m.Body = []byte("{}")
	}
	in := testkit.Must(resend.Input(r.t.Context(), r.Bucket, m, r.QueueURL("calberry")))
	testkit.Must(r.SQS.SendMessage(r.t.Context(), in))
}

// invoke is Lambda: what a function answers after its timeout, or its death, is lost.
func (r *rig) invoke(ctx context.Context, batch events.SQSEvent) (events.SQSEventResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	response, err := r.forwarder.Handle(ctx, batch)
	if ctx.Err() != nil || r.network.Killed() {
		return response, context.DeadlineExceeded
	}
	return response, err
}

// poll hands over what is visible now.
func (r *rig) poll() error {
	_, err := poller.Poller{SQS: r.SQS, QueueURL: r.QueueURL("calberry"), Handle: r.invoke}.Once(r.t.Context(), 0)
	return err
}

// pollFor polls each step until d has passed.
func (r *rig) pollFor(d, step time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(step) {
		_ = r.poll()
	}
}

func (r *rig) status(id string) forwarder.Status {
	return testkit.Must(forwarder.ReadStatus(r.t.Context(), r.Ledger, dedupe.Key{Vendor: "calberry", ID: id}))
}
