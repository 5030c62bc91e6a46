package receiver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/receiver/hedge"
	"github.com/calhook/calhook/pkg/dedupe"
	"github.com/calhook/calhook/pkg/message"
	"github.com/calhook/calhook/pkg/verify"
)

const (
	// confirmTimeout is short because the event is already safe, and the vendor waits.
	confirmTimeout = 2 * time.Second
	// pinMargin outlasts any difference between our clock and DynamoDB's.
	pinMargin = time.Minute
)

// receive lets only a verified event through to store.
func (r *Receiver) receive(ctx context.Context, payload []byte, report *Report) Answer {
	request, err := gateway.Decode(payload)
	report.describe(r.vendor, request)
	if err != nil {
		return Refusal(r.vendor, err)
	}

	sig, err := r.vendor.Scheme.Parse(request.Headers.Get(r.vendor.SignatureHeader))
	if err == nil {
		err = sig.CheckTime(report.Started, r.config.Tolerance)
	}
	if err != nil {
		return Refusal(r.vendor, err)
	}
	report.Verified = report.step("verify", func() (bool, error) {
		return r.secrets.Match(ctx, func(key string) bool { return sig.Matches(request.Body, key) })
	})
	if !report.Verified {
		return report.answer(Refusal(r.vendor, verify.ErrMismatch), noSecret)
	}

	if report.Event, err = r.vendor.Read(request.Headers, request.Body); err != nil {
		return Refusal(r.vendor, err)
	}
	if report.Event.Test {
		return testEvent
	}
	return r.store(ctx, sig, request.Body, report)
}

// store pins, claims, sends and confirms. The order is the guarantee: a record
// says "queued" only after a send, and only that or a send earns a 200.
func (r *Receiver) store(ctx context.Context, sig verify.Signature, body []byte, report *Report) Answer {
	vendor, event, now := r.vendor.Name, report.Event, report.Started
	key := dedupe.Key{Vendor: vendor, ID: event.ID}
	// A large body takes longer to upload, and costs more to upload twice.
	extra := 100 * time.Millisecond * time.Duration(len(body)) / gateway.MaxBody
	call := func(ctx context.Context, name string, f func(context.Context) (bool, error)) bool {
		pace := &r.ledgerPace
		if name == "send" {
			pace = &r.queuePace
		}
		return report.step(name, func() (bool, error) { return hedge.Do(ctx, pace, extra, f) })
	}

	if r.vendor.UnsignedID {
		digest, until := sig.Digest(body), time.Unix(sig.Timestamp, 0).Add(r.config.Tolerance+pinMargin)
		if !call(ctx, "pin", func(ctx context.Context) (bool, error) { return r.ledger.Pin(ctx, key, digest, until) }) {
			return report.answer(pinClash, noStorage)
		}
	}

	record := dedupe.Record{Key: key, Type: event.Type, ReceivedAt: now, ExpiresAt: now.Add(r.config.Retention)}
	if r.config.KeepBodies {
		record.Body = dedupe.Compress(body)
	}
	if !call(ctx, "claim", func(ctx context.Context) (bool, error) { return r.ledger.Claim(ctx, record) }) {
		return report.answer(duplicate, noStorage)
	}

	m := message.Message{Vendor: vendor, EventID: event.ID, EventType: event.Type, ReceivedAt: now, Body: body}
	input := m.SendInput(r.config.QueueURL)
	if !call(ctx, "send", func(ctx context.Context) (bool, error) { return true, r.send(ctx, input) }) {
		return noStorage
	}

	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	call(ctx, "confirm", func(ctx context.Context) (bool, error) { return true, r.ledger.Confirm(ctx, key) })
	return accepted
}

// send wants SQS's receipt, because the SDK takes any empty 2xx for success.
func (r *Receiver) send(ctx context.Context, input *sqs.SendMessageInput) error {
	out, err := r.queue.SendMessage(ctx, input)
	if err == nil && aws.ToString(out.MessageId) == "" {
		return errors.New("the answer has no message id, so it is not from SQS")
	}
	return err
}

// step times f, keeps its error, and reports whether to go on.
func (report *Report) step(name string, f func() (bool, error)) bool {
	start := time.Now()
	ok, err := f()
	report.Steps = append(report.Steps, Step{name, time.Since(start)})
	if err != nil {
		report.Cause = fmt.Errorf("%s: %w", name, err)
	}
	return ok && err == nil
}

// answer chooses between a step that said no and one that failed.
func (report *Report) answer(refused, failed Answer) Answer {
	if report.Cause != nil {
		return failed
	}
	return refused
}
