package deadletters

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/calhook/calhook/internal/resend"
	"github.com/calhook/calhook/pkg/message"
)

// Redrive moves the letters of these events, or all if none is named, back to
// the vendor's queue. Each is deleted only once it is there, and each event is
// moved once, even if it fails and comes back meanwhile.
func (q Queue) Redrive(ctx context.Context, eventIDs []string, report func(Letter, error)) error {
	moved := map[Letter]bool{}
	return q.walk(ctx, func(batch []types.Message) (deleted []types.Message, more bool) {
		batch = slices.DeleteFunc(batch, func(m types.Message) bool {
			l := q.letter(m)
			return moved[l] || (len(eventIDs) > 0 && !slices.Contains(eventIDs, l.EventID))
		})
		errs := make([]error, len(batch))
		var moving sync.WaitGroup
		for i, m := range batch {
			moving.Go(func() { errs[i] = q.move(context.WithoutCancel(ctx), m) })
		}
		moving.Wait()
		for i, m := range batch {
			report(q.letter(m), errs[i])
			if errs[i] == nil {
				moved[q.letter(m)] = true
				deleted = append(deleted, m)
			}
		}
		return deleted, true
	})
}

// move decodes the message and sends it anew, so that a large body gets a copy
// that lives as long as the new message.
func (q Queue) move(ctx context.Context, letter types.Message) error {
	m, err := message.Reader{S3: q.Stack.Bucket.Client}.FromSQS(ctx, letter)
	if err != nil {
		return err
	}
	in, err := resend.Input(ctx, q.Stack.Bucket, m, q.Stack.Of(q.Vendor).Queue)
	if err != nil {
		return err
	}
	// Under its first id, SQS would drop a message that it took in the last five minutes.
	in.MessageDeduplicationId = letter.MessageId
	err = resend.SendBatch(ctx, q.Stack.SQS, []*sqs.SendMessageInput{in})[0]
	if err != nil {
		return err
	}
	_, err = q.Stack.SQS.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: q.url(), ReceiptHandle: aws.String(*letter.ReceiptHandle)})
	if err != nil {
		return fmt.Errorf("it is back in the queue, but is also still a dead letter: %w", err)
	}
	return nil
}
