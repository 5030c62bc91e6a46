package message

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/aws/aws-lambda-go/events"
)

// reportTime is kept back from the invocation's deadline. A function that times
// out reports nothing, and its whole batch comes again.
const reportTime = 500 * time.Millisecond

// FromLambda decodes one record of a Lambda SQS event. It fetches a body that is in S3.
func FromLambda(record events.SQSMessage) (Message, error) {
	return Reader{}.FromLambda(context.Background(), record)
}

// FromLambda is the function of that name, with r's client.
func (r Reader) FromLambda(ctx context.Context, record events.SQSMessage) (Message, error) {
	return r.decode(ctx, record.Body, func(name string) *string { return record.MessageAttributes[name].StringValue })
}

// HandleBatch calls handle for each record in turn, and returns those that SQS
// must deliver again. The event source needs ReportBatchItemFailures.
//
// A record fails if it cannot be decoded, if handle returns an error or panics,
// or if time has run out; the cause goes to [slog.Default]. Later records of the
// same group then fail unhandled, as FIFO order requires. Other groups go on.
func HandleBatch(ctx context.Context, batch events.SQSEvent, handle func(context.Context, Message) error) events.SQSEventResponse {
	return Reader{}.HandleBatch(ctx, batch, handle)
}

// HandleBatch is the function of that name, with r's client.
func (r Reader) HandleBatch(ctx context.Context, batch events.SQSEvent, handle func(context.Context, Message) error) events.SQSEventResponse {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-reportTime))
		defer cancel()
	}
	response := events.SQSEventResponse{BatchItemFailures: []events.SQSBatchItemFailure{}}
	failed := make(map[string]bool)
	for _, record := range batch.Records {
		group := record.Attributes["MessageGroupId"]
		if !failed[group] {
			err := r.handleRecord(ctx, record, handle)
			if err == nil {
				continue
			}
			slog.ErrorContext(ctx, "message failed", "message_id", record.MessageId, "error", err)
			failed[group] = true
		}
		response.BatchItemFailures = append(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: record.MessageId})
	}
	return response
}

func (r Reader) handleRecord(ctx context.Context, record events.SQSMessage, handle func(context.Context, Message) error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("handler panicked: %v", p)
		}
	}()
	if err := ctx.Err(); err != nil {
		return err
	}
	m, err := r.FromLambda(ctx, record)
	if err != nil {
		return err
	}
	return handle(ctx, m)
}
