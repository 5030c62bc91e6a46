package doctor

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/calhook/calhook/internal/ops/deliver"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/vendors"
)

// A patient is one vendor's part of the stack.
type patient struct {
	stack.Resources
	stack  *stack.Stack
	vendor vendors.Vendor
	secret func() (secrets.Version, error)
}

func newPatient(ctx context.Context, s *stack.Stack, v vendors.Vendor) patient {
	return patient{s.Of(v), s, v, sync.OnceValues(func() (secrets.Version, error) {
		current, err := s.Of(v).Secret.Read(ctx, secrets.Current)
		return current, cmp.Or(err, current.Unusable)
	})}
}

func (p patient) secretUsable(context.Context) (string, error) {
	current, err := p.secret()
	if err == nil && current.Key == p.vendor.ExampleSecret() {
		return "the public example, which only a local stack takes", nil
	}
	return "set at " + stamp(current.Created), err
}

func (p patient) forgeryRefused(ctx context.Context) (string, error) {
	if current, _ := p.secret(); current.Unusable != nil {
		return "", skip("with no secret the answer is a 503, which would set off an alarm")
	}
	// Not an event, so that even a broken function could not queue it.
	return p.expect(ctx, answer.BadSignature, vendors.Delivery{Event: vendors.Event{ID: "forgery"}, Body: []byte("a forgery"), Secrets: []string{"whsec_" + rand.Text()[:24]}})
}

func (p patient) testEventAnswered(ctx context.Context) (string, error) {
	d := vendors.Delivery{Event: vendors.Event{ID: "doctor_" + rand.Text(), Test: true}}
	if !p.vendor.Preview(d).Test {
		return "", skip(p.vendor.Title + " has no marker for a test event, so one would be queued")
	}
	current, err := p.secret()
	if err != nil {
		return "", skip("there is no secret to sign with")
	}
	d.Secrets = []string{current.Key}
	// A function takes up a new secret only after this long.
	time.Sleep(min(time.Until(current.Created.Add(secrets.MinGap)), secrets.MinGap))
	return p.expect(ctx, answer.Test, d)
}

func (p patient) expect(ctx context.Context, want answer.Result, d vendors.Delivery) (string, error) {
	d.At = time.Now()
	request, err := p.vendor.Request(d)
	if err != nil {
		return "", err
	}
	request.Header.Set("User-Agent", answer.ProbeAgent)
	reply, err := deliver.Post(ctx, p.URL, request)
	if err == nil && (reply.Result != want || reply.Status != want.Status()) {
		err = fmt.Errorf("answered %d %s, not %s: %s", reply.Status, reply.Result, want, reply.Detail)
	}
	return fmt.Sprintf("answered %d %s", reply.Status, reply.Result), err
}

func (p patient) destinationReached(ctx context.Context) (string, error) {
	d, err := p.Destination.Read(ctx)
	if err != nil {
		return "", err
	}
	return "it takes a connection from this machine; no request was sent", d.Reach(ctx)
}
