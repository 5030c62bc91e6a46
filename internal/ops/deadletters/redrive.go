package deadletters

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/calhook/calhook/internal/ahead"
	"github.com/calhook/calhook/internal/resend"
	"github.com/calhook/calhook/pkg/message"
)

var inHand = ahead.Limit[types.Message]{Items: 40, Bytes: 8 << 20, Size: func(m types.Message) int {
	inBucket, _ := strconv.Atoi(aws.ToString(m.MessageAttributes["ExtendedPayloadSize"].StringValue))
	return len(aws.ToString(m.Body)) + inBucket
}}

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
		type result struct {
			types.Message
			err error
		}
		move := func(ctx context.Context, m types.Message) (result, error) {
			return result{m, q.move(ctx, m)}, nil
		}
		for r, err := range ahead.Map(context.WithoutCancel(ctx), ahead.Each(batch), inHand, move) {
			err = cmp.Or(err, r.err)
			report(q.letter(r.Message), err)
			if err == nil {
				moved[q.letter(r.Message)] = true
				deleted = append(deleted, r.Message)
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
