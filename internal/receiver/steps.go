package receiver

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/receiver/hedge"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
	"github.com/calhook/calhook/pkg/message"
	"github.com/calhook/calhook/pkg/verify"
)

const (
	// confirmTimeout is short because the event is already safe, and the vendor waits.
	confirmTimeout = 2 * time.Second
	// pinMargin outlasts any difference between our clock and DynamoDB's.
	pinMargin = time.Minute
	// uploadTime is the wait to allow for each byte, since a large body takes
	// longer to upload, and costs more to upload twice.
	uploadTime = 280 * time.Nanosecond
	// mostUploadTime keeps a stall in the largest upload well inside any budget.
	mostUploadTime = 300 * time.Millisecond
)

func (r *Receiver) verify(ctx context.Context, a arrival, report *Report) (verify.Signature, error) {
	signature, err := r.vendor.Signing.Parse(a.Header)
	if err != nil {
		return signature, err
	}
	err = signature.CheckTime(a.at, r.config.Tolerance)
	if err != nil {
		return signature, err
	}

	defer report.time("verify", time.Now())
	matched, err := a.keys.Match(ctx, func(key string) bool { return signature.Matches(a.Body, key) })
	if err != nil {
		return signature, &answer.Failure{Result: answer.SecretUnavailable, Step: "verify", Err: err}
	}
	if !matched {
		return signature, verify.ErrMismatch
	}
	return signature, nil
}

// pin ties the signed bytes to an id that the signature does not cover.
func (r *Receiver) pin(ctx context.Context, event vendors.Event, signature verify.Signature, body []byte, report *Report) error {
	key := dedupe.Key{Vendor: r.vendor.Name, ID: event.ID}
	digest := signature.Digest(body)
	until := time.Unix(signature.Timestamp, 0).Add(r.config.Tolerance + pinMargin)
	if r.config.KeepRefused {
		// A capture can be kept too, and must still clash when it is retried.
		until = until.Add(bucket.RefusedFor)
	}
	pinned, err := store(ctx, report, "pin", &r.ledgerPace, 0, func(ctx context.Context) (bool, error) {
		return r.ledger.Pin(ctx, key, digest, until)
	})
	if err == nil && !pinned {
		return answer.ErrPinned
	}
	return err
}

// newRecord first puts a body that is too large for a record in the bucket.
func (r *Receiver) newRecord(ctx context.Context, event vendors.Event, body []byte, report *Report) (dedupe.Record, error) {
	now := time.Now()
	record := dedupe.Record{
		Key:        dedupe.Key{Vendor: r.vendor.Name, ID: event.ID},
		Type:       event.Type,
		ReceivedAt: now,
		ExpiresAt:  now.Add(r.config.Retention),
	}
	switch {
	case !r.config.KeepBodies:
		return record, nil
	case len(body) <= dedupe.MaxBody:
		record.Body = dedupe.Compress(body)
		return record, nil
	}
	record.Object = bucket.Bodies.NewKey(record.Vendor, record.ID)
	record.ObjectSize = len(body)
	return record, r.put(ctx, "upload", record.Object, body, report)
}

func (r *Receiver) put(ctx context.Context, step, key string, data []byte, report *Report) error {
	_, err := store(ctx, report, step, &r.bucketPace, len(data), func(ctx context.Context) (any, error) {
		return nil, r.bucket.Put(ctx, key, data)
	})
	return err
}

// claim reports false if the event is already queued.
func (r *Receiver) claim(ctx context.Context, record dedupe.Record, report *Report) (bool, error) {
	return store(ctx, report, "claim", &r.ledgerPace, len(record.Body), func(ctx context.Context) (bool, error) {
		return r.ledger.Claim(ctx, record)
	})
}

func (r *Receiver) send(ctx context.Context, record dedupe.Record, body []byte, report *Report) error {
	m := message.Message{Vendor: record.Vendor, EventID: record.ID, EventType: record.Type, ReceivedAt: record.ReceivedAt, Body: body}
	input, err := r.sendInput(ctx, m, report)
	if err != nil {
		return err
	}
	_, err = store(ctx, report, "send", &r.queuePace, len(*input.MessageBody), func(ctx context.Context) (*sqs.SendMessageOutput, error) {
		out, err := r.queue.SendMessage(ctx, input)
		// The SDK takes any empty 2xx for success.
		if err == nil && aws.ToString(out.MessageId) == "" {
			return nil, errors.New("the answer has no message id, so it is not from SQS")
		}
		return out, err
	})
	return err
}

func (r *Receiver) sendInput(ctx context.Context, m message.Message, report *Report) (*sqs.SendMessageInput, error) {
	if m.Fits() {
		return m.SendInput(r.config.QueueURL), nil
	}
	key := bucket.Messages.NewKey(m.Vendor, m.EventID)
	return m.PointerInput(r.config.QueueURL, r.bucket.Name, key), r.put(ctx, "copy", key, m.Body, report)
}

func (r *Receiver) confirm(ctx context.Context, record dedupe.Record, report *Report) error {
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	_, err := store(ctx, report, "confirm", &r.ledgerPace, 0, func(ctx context.Context) (any, error) {
		return nil, r.ledger.Confirm(ctx, record.Key)
	})
	return err
}

// store makes a call that uploads size bytes, until it works or time is up.
func store[T any](ctx context.Context, report *Report, step string, pace *hedge.Pace, size int, call func(context.Context) (T, error)) (T, error) {
	defer report.time(step, time.Now())
	value, err := hedge.Do(ctx, pace, min(time.Duration(size)*uploadTime, mostUploadTime), call)
	if err != nil {
		return value, &answer.Failure{Result: answer.StorageUnavailable, Step: step, Err: err}
	}
	return value, nil
}
