package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/calhook/calhook/pkg/dedupe"
	"github.com/calhook/calhook/pkg/message"
)

// SQS's limits on a batch.
const (
	maxEntries = 10
	maxBytes   = 1 << 20
)

const (
	attributeRoom = 1 << 10 // more than a message's attributes can take
	attempts      = 3       // for entries that SQS fails inside a good answer
	retryPause    = 100 * time.Millisecond
)

// An entry is one message, and where its outcome goes.
type entry struct {
	types.SendMessageBatchRequestEntry
	key     dedupe.Key
	outcome *Outcome
}

// sendPage sends all of a page's batches at once.
func (r Replayer) sendPage(ctx context.Context, replayID string, records []dedupe.Record) []Outcome {
	outcomes := make([]Outcome, len(records))
	var batches [][]entry
	room := 0
	for i, record := range records {
		body, err := record.Body.Bytes()
		if err != nil {
			outcomes[i] = Outcome{record.ID, Skipped, err}
			continue
		}
		m := message.Message{Vendor: record.Vendor, EventID: record.ID, EventType: record.Type, ReceivedAt: record.ReceivedAt, Body: body}
		outcomes[i] = (Outcome{ID: record.ID, Result: Finished})
		if record.State == dedupe.Queued {
			outcomes[i].Result, m.ReplayID = Replayed, replayID
		}
		in := m.SendInput(r.QueueURL)
		size := len(*in.MessageBody) + attributeRoom
		if size > room || len(batches[len(batches)-1]) == maxEntries {
			batches, room = append(batches, nil), maxBytes
		}
		room -= size
		batches[len(batches)-1] = append(batches[len(batches)-1], entry{types.SendMessageBatchRequestEntry{
			Id: aws.String(strconv.Itoa(i)), MessageBody: in.MessageBody, MessageAttributes: in.MessageAttributes,
			MessageGroupId: in.MessageGroupId, MessageDeduplicationId: in.MessageDeduplicationId,
		}, record.Key, &outcomes[i]})
	}
	if r.DryRun {
		return outcomes
	}
	var sending sync.WaitGroup
	for _, batch := range batches {
		sending.Go(func() { r.sendBatch(ctx, batch) })
	}
	sending.Wait()
	return outcomes
}

func (r Replayer) sendBatch(ctx context.Context, batch []entry) {
	unsent := slices.Clone(batch)
	for attempt := range time.Duration(attempts) {
		time.Sleep(attempt * retryPause)
		err := r.try(ctx, unsent)
		unsent = slices.DeleteFunc(unsent, func(e entry) bool { return e.outcome.Err == nil })
		if err != nil || len(unsent) == 0 { // the SDK has already retried a failed call
			break
		}
	}
	for _, e := range batch {
		if e.outcome.Err != nil {
			e.outcome.Result = Failed
		} else if e.outcome.Result == Finished {
			if err := r.Ledger.Confirm(ctx, e.key); err != nil {
				e.outcome.Err = fmt.Errorf("it was sent, but its record is still pending: %w", err)
			}
		}
	}
}

// try makes one call, and clears the error of only those entries that SQS says it took.
func (r Replayer) try(ctx context.Context, batch []entry) error {
	in := &sqs.SendMessageBatchInput{QueueUrl: &r.QueueURL}
	for _, e := range batch {
		in.Entries = append(in.Entries, e.SendMessageBatchRequestEntry)
	}
	out, err := r.SQS.SendMessageBatch(ctx, in)
	if err != nil {
		for _, e := range batch {
			e.outcome.Err = err
		}
		return err
	}
	said := map[string]error{}
	for _, failed := range out.Failed {
		said[aws.ToString(failed.Id)] = fmt.Errorf("%s: %s", aws.ToString(failed.Code), aws.ToString(failed.Message))
	}
	for _, sent := range out.Successful {
		said[aws.ToString(sent.Id)] = nil
	}
	for _, e := range batch {
		var mentioned bool
		e.outcome.Err, mentioned = said[*e.Id]
		if !mentioned {
			e.outcome.Err = errors.New("SQS did not say whether it took the message")
		}
	}
	return nil
}
