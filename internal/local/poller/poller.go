// Package poller does the part of Lambda's SQS event source: it hands batches to
// a function, and deletes what the function does not report as failed.
package poller

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

// A Handler is a function that reports batch item failures.
type Handler func(context.Context, events.SQSEvent) (events.SQSEventResponse, error)

// A Poller is one instance's share of a queue.
type Poller struct {
	SQS      *sqs.Client
	QueueURL string
	Handle   Handler
}

// Run polls until ctx is done.
func (p Poller) Run(ctx context.Context) {
	for ctx.Err() == nil {
		_, err := p.Once(ctx, 20)
		if err != nil && ctx.Err() == nil {
			time.Sleep(time.Second)
		}
	}
}

// Once waits up to that many seconds for a batch, and returns its size.
func (p Poller) Once(ctx context.Context, waitSeconds int32) (int, error) {
	out, err := p.SQS.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl: &p.QueueURL, MaxNumberOfMessages: 10, WaitTimeSeconds: waitSeconds,
		MessageAttributeNames: []string{"All"}, MessageSystemAttributeNames: []types.MessageSystemAttributeName{"All"},
	})
	if err != nil || len(out.Messages) == 0 {
		return 0, err
	}
	var batch events.SQSEvent
	for _, m := range out.Messages {
		batch.Records = append(batch.Records, asRecord(m))
	}
	response, err := p.Handle(ctx, batch)
	if err != nil {
		return len(batch.Records), err
	}

	done := &sqs.DeleteMessageBatchInput{QueueUrl: &p.QueueURL}
	for _, m := range out.Messages {
		if !slices.Contains(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: *m.MessageId}) {
			done.Entries = append(done.Entries, types.DeleteMessageBatchRequestEntry{Id: m.MessageId, ReceiptHandle: m.ReceiptHandle})
		}
	}
	if done.Entries != nil {
		_, err = p.SQS.DeleteMessageBatch(ctx, done)
	}
	return len(batch.Records), err
}

func asRecord(m types.Message) events.SQSMessage {
	record := events.SQSMessage{
		MessageId:         aws.ToString(m.MessageId),
		ReceiptHandle:     aws.ToString(m.ReceiptHandle),
		Body:              aws.ToString(m.Body),
		Attributes:        m.Attributes,
		MessageAttributes: map[string]events.SQSMessageAttribute{},
		EventSource:       "aws:sqs",
	}
	for name, a := range m.MessageAttributes {
		record.MessageAttributes[name] = events.SQSMessageAttribute{DataType: aws.ToString(a.DataType), StringValue: a.StringValue}
	}
	return record
}
