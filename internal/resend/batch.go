package resend

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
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

var errUnanswered = errors.New("SQS did not say whether it took the message")

// SendBatch makes the calls, all to one queue, as one. An input's error is nil
// only if SQS said that it took the message, or the input is nil.
func SendBatch(ctx context.Context, client *sqs.Client, inputs []*sqs.SendMessageInput) []error {
	errs := make([]error, len(inputs))
	for i, in := range inputs {
		if in != nil {
			errs[i] = errUnanswered
		}
	}
	for attempt := range time.Duration(attempts) {
		batch := unsent(inputs, errs)
		if batch.Entries == nil {
			break
		}
		time.Sleep(attempt * retryPause)
		out, err := client.SendMessageBatch(ctx, batch)
		said := verdicts(batch, out, err)
		for i := range errs {
			if verdict, mentioned := said[strconv.Itoa(i)]; mentioned {
				errs[i] = verdict
			}
		}
		if err != nil { // the SDK has already retried a failed call
			break
		}
	}
	return errs
}

func unsent(inputs []*sqs.SendMessageInput, errs []error) *sqs.SendMessageBatchInput {
	batch := &sqs.SendMessageBatchInput{}
	for i, in := range inputs {
		if errs[i] == nil {
			continue
		}
		batch.QueueUrl = in.QueueUrl
		batch.Entries = append(batch.Entries, types.SendMessageBatchRequestEntry{
			Id:                     aws.String(strconv.Itoa(i)),
			MessageBody:            in.MessageBody,
			MessageAttributes:      in.MessageAttributes,
			MessageGroupId:         in.MessageGroupId,
			MessageDeduplicationId: in.MessageDeduplicationId,
		})
	}
	return batch
}

// verdicts is what SQS said of each entry, by its id.
func verdicts(batch *sqs.SendMessageBatchInput, out *sqs.SendMessageBatchOutput, err error) map[string]error {
	said := map[string]error{}
	if err != nil {
		for _, entry := range batch.Entries {
			said[*entry.Id] = err
		}
		return said
	}
	for _, failed := range out.Failed {
		said[aws.ToString(failed.Id)] = fmt.Errorf("%s: %s", aws.ToString(failed.Code), aws.ToString(failed.Message))
	}
	for _, sent := range out.Successful {
		said[aws.ToString(sent.Id)] = nil
	}
	return said
}
