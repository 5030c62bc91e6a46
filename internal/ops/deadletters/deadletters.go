// Package deadletters lists and redrives a vendor's dead-letter queue.
//
// SQS shows a message only by hiding it. That queue has no limit on receives, so
// looking does no harm, and whatever is not moved is handed back at the end.
package deadletters

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"golang.org/x/sync/errgroup"

	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/vendors"
)

const (
	// hideSeconds is how soon a message comes back by itself, should the command be killed.
	hideSeconds = 120
	maxReceives = 8
)

// A Letter is a message that its consumer gave up on.
type Letter struct {
	Vendor     string    `json:"vendor"`
	EventID    string    `json:"event_id"`
	EventType  string    `json:"event_type,omitzero"`
	ReplayID   string    `json:"replay_id,omitzero"`
	ReceivedAt time.Time `json:"received_at"`
}

// A Queue is one vendor's dead letters.
type Queue struct {
	Stack  *stack.Stack
	Vendor vendors.Vendor
}

func (q Queue) url() *string { return aws.String(q.Stack.Of(q.Vendor).DeadLetters) }

func (q Queue) letter(m types.Message) Letter {
	get := func(name string) string { return aws.ToString(m.MessageAttributes[name].StringValue) }
	l := Letter{Vendor: q.Vendor.Name, EventID: get("event_id"), EventType: get("event_type"), ReplayID: get("replay_id")}
	l.ReceivedAt, _ = time.Parse(time.RFC3339, get("received_at")) // a message that is not calhook's has none
	return l
}

// Count is SQS's estimate.
func (q Queue) Count(ctx context.Context) (int, error) { return q.Stack.Depth(ctx, *q.url()) }

// List gives the first letters, up to limit unless that is zero.
func (q Queue) List(ctx context.Context, limit int) (letters []Letter, err error) {
	err = q.walk(ctx, func(batch []types.Message) ([]types.Message, bool) {
		for _, m := range batch {
			letters = append(letters, q.letter(m))
		}
		return nil, limit == 0 || len(letters) < limit
	})
	slices.SortStableFunc(letters, func(a, b Letter) int { return a.ReceivedAt.Compare(b.ReceivedAt) })
	if limit > 0 && len(letters) > limit {
		letters = letters[:limit]
	}
	return letters, err
}

// walk visits each message once. visit returns those that it deleted, and
// whether to go on.
func (q Queue) walk(ctx context.Context, visit func([]types.Message) (deleted []types.Message, more bool)) (err error) {
	expected, err := q.Count(ctx)
	if err != nil {
		return err
	}
	held := map[string]*string{} // receipts, by message id
	defer func() { err = errors.Join(err, q.handBack(context.WithoutCancel(ctx), held)) }()

	// A long walk meets messages again, and stops after a full round of only those.
	for visited, repeats, width := 0, 0, 1; repeats <= len(held) && ctx.Err() == nil; {
		received, err := q.receive(ctx, width, visited < expected)
		var fresh []types.Message
		size := 0
		for _, m := range received {
			repeats++
			if held[*m.MessageId] == nil {
				fresh = append(fresh, m)
				repeats = 0
			}
			held[*m.MessageId] = m.ReceiptHandle
			size += len(aws.ToString(m.Body))
		}
		if err != nil || received == nil {
			return err
		}
		visited += len(fresh)
		deleted, more := visit(fresh)
		for _, m := range deleted {
			delete(held, *m.MessageId)
		}
		if !more {
			return nil
		}
		width = min(2*width, maxReceives)
		if size > 1<<20 { // large messages come ten at a time
			width = 1
		}
	}
	return ctx.Err()
}

// receive makes several calls at once. With an error it still returns what they hid.
func (q Queue) receive(ctx context.Context, calls int, expectMore bool) ([]types.Message, error) {
	batches := make([][]types.Message, calls)
	var receiving errgroup.Group
	for i := range batches {
		in := &sqs.ReceiveMessageInput{QueueUrl: q.url(), MaxNumberOfMessages: 10, VisibilityTimeout: hideSeconds, MessageAttributeNames: []string{"All"}}
		if expectMore && calls == 1 {
			in.WaitTimeSeconds = 1 // with no wait, SQS asks only some of its servers
		}
		receiving.Go(func() error {
			// A receive that is cancelled may still hide messages.
			out, err := q.Stack.SQS.ReceiveMessage(context.WithoutCancel(ctx), in)
			if err == nil {
				batches[i] = out.Messages
			}
			return err
		})
	}
	err := receiving.Wait()
	received := slices.Concat(batches...)
	if err == nil && received == nil && expectMore && calls > 1 {
		return q.receive(ctx, 1, true)
	}
	return received, err
}

func (q Queue) handBack(ctx context.Context, held map[string]*string) error {
	var calls errgroup.Group
	calls.SetLimit(16)
	for receipts := range slices.Chunk(slices.Collect(maps.Values(held)), 10) {
		in := &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: q.url()}
		for i, receipt := range receipts {
			in.Entries = append(in.Entries, types.ChangeMessageVisibilityBatchRequestEntry{Id: aws.String(strconv.Itoa(i)), ReceiptHandle: receipt})
		}
		calls.Go(func() error {
			out, err := q.Stack.SQS.ChangeMessageVisibilityBatch(ctx, in)
			if err == nil && len(out.Failed) > 0 {
				return fmt.Errorf("some dead letters stay hidden for up to %d s: %s", hideSeconds, aws.ToString(out.Failed[0].Code))
			}
			return err
		})
	}
	return calls.Wait()
}
