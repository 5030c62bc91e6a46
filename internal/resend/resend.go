// Package resend puts stored events on their queue, and confirms those that were
// pending. The sweeper and "calhook events replay" both do that.
package resend

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"golang.org/x/sync/semaphore"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/pkg/dedupe"
	"github.com/calhook/calhook/pkg/message"
)

// A Result says what became of one event.
type Result string

// The results.
const (
	Replayed Result = "replayed" // sent with the replay id
	Finished Result = "finished" // it was pending, so it was sent as a first delivery
	Skipped  Result = "skipped"  // it cannot be sent, now or later
	Failed   Result = "failed"   // SQS did not take it, and another try may work
)

// An Outcome is one event's result. Err says why it was not sent or, for a
// finished event, why its record is still pending.
type Outcome struct {
	ID     string
	Result Result
	Err    error
}

// A Sender works on one vendor's queue.
type Sender struct {
	Ledger   dedupe.Ledger
	Bucket   bucket.Bucket // the ledger's
	SQS      *sqs.Client
	QueueURL string
	// QueueBucket is the one that the queue's consumers may read, if that is another.
	QueueBucket bucket.Bucket
	// DryRun reports what would happen, and changes nothing.
	DryRun bool
}

// maxInHand bounds the bodies that the whole process has unpacked at once. The
// SDK makes several copies of each.
const maxInHand = 4 << 20

var inHand = semaphore.NewWeighted(maxInHand)

// Send sends the records, which must have been read with their bodies. A queued
// one goes under replayID.
func (s Sender) Send(ctx context.Context, replayID string, records []dedupe.Record) []Outcome {
	outcomes := make([]Outcome, len(records))
	var sending sync.WaitGroup
	for start := 0; start < len(records); {
		n, size := nextBatch(records[start:])
		batch, results := records[start:start+n], outcomes[start:start+n]
		start += n

		weight := int64(min(size, maxInHand))
		_ = inHand.Acquire(context.Background(), weight) // each holder is bounded by its own ctx
		sending.Go(func() {
			defer inHand.Release(weight)
			s.sendAndConfirm(ctx, replayID, batch, results)
		})
	}
	sending.Wait()
	return outcomes
}

// nextBatch says how many records fit one call, and their size.
func nextBatch(records []dedupe.Record) (n, size int) {
	for _, r := range records[:min(len(records), maxEntries)] {
		// Escaping can double a body.
		if n > 0 && 2*(size+r.BodySize())+(n+1)*attributeRoom > maxBytes {
			break
		}
		n++
		size += r.BodySize()
	}
	return n, size
}

func (s Sender) sendAndConfirm(ctx context.Context, replayID string, records []dedupe.Record, outcomes []Outcome) {
	inputs := make([]*sqs.SendMessageInput, len(records))
	for i, r := range records {
		inputs[i], outcomes[i] = s.prepare(ctx, replayID, r)
	}
	if s.DryRun {
		return
	}
	errs := SendBatch(ctx, s.SQS, inputs)

	var confirming sync.WaitGroup
	for i, r := range records {
		if errs[i] != nil {
			outcomes[i] = Outcome{r.ID, Failed, errs[i]}
		}
		if outcomes[i].Result != Finished {
			continue
		}
		confirming.Go(func() {
			err := s.Ledger.Confirm(ctx, r.Key)
			if err != nil {
				outcomes[i].Err = fmt.Errorf("it was sent, but its record is still pending: %w", err)
			}
		})
	}
	confirming.Wait()
}

// prepare returns no call if the record cannot be sent.
func (s Sender) prepare(ctx context.Context, replayID string, r dedupe.Record) (*sqs.SendMessageInput, Outcome) {
	body, err := s.Bucket.Body(ctx, r)
	if bucket.IsLost(err) {
		return nil, Outcome{r.ID, Skipped, err}
	}
	if err != nil {
		return nil, Outcome{r.ID, Failed, err}
	}
	m := message.Message{Vendor: r.Vendor, EventID: r.ID, EventType: r.Type, ReceivedAt: r.ReceivedAt, Body: body}
	outcome := Outcome{ID: r.ID, Result: Finished}
	if r.State == dedupe.Queued {
		m.ReplayID = replayID
		outcome.Result = Replayed
	}
	if s.DryRun {
		return nil, outcome
	}
	input, err := Input(ctx, cmp.Or(s.QueueBucket, s.Bucket), m, s.QueueURL)
	if err != nil {
		return nil, Outcome{r.ID, Failed, err}
	}
	return input, outcome
}

// Input is the call that queues m. If SQS cannot carry the body, it first puts a
// fresh copy in the bucket.
func Input(ctx context.Context, b bucket.Bucket, m message.Message, queueURL string) (*sqs.SendMessageInput, error) {
	if m.Fits() {
		return m.SendInput(queueURL), nil
	}
	key := bucket.Messages.NewKey(m.Vendor, m.EventID)
	err := b.Put(ctx, key, m.Body)
	if err != nil {
		return nil, err
	}
	return m.PointerInput(queueURL, b.Name, key), nil
}
