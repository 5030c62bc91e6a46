package receiver

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

// warmWait bounds the wait during init. A slower read goes on, and the first
// request joins it.
const warmWait = 500 * time.Millisecond

// Warm does, all at once, what the first request would do in turn: it reads the
// secret and connects to DynamoDB and SQS. It cannot fail, and sends those two
// nothing. The time since the process started counts against the first request.
func (r *Receiver) Warm(processStart time.Time) {
	loaded := make(chan struct{})
	go func() {
		defer close(loaded)
		ctx, cancel := context.WithTimeout(context.Background(), budget/2)
		defer cancel()
		r.secrets.Preload(ctx)
	}()
	// Only the SDK knows which host a call goes to, so start a call and stop it there.
	go func() {
		_, _ = r.ledger.Client.PutItem(context.Background(), &dynamodb.PutItemInput{TableName: &r.config.Table, Item: map[string]types.AttributeValue{}},
			func(o *dynamodb.Options) { o.HTTPClient = connector{o.HTTPClient} })
	}()
	go func() {
		_, _ = r.queue.SendMessage(context.Background(), &sqs.SendMessageInput{QueueUrl: &r.config.QueueURL, MessageBody: aws.String("")},
			func(o *sqs.Options) { o.HTTPClient = connector{o.HTTPClient} })
	}()
	select {
	case <-loaded:
	case <-time.After(warmWait):
	}
	r.coldStart.Store(int64(time.Since(processStart)))
}

// A connector opens a connection to a request's host, and drops the request.
type connector struct{ client aws.HTTPClient }

func (c connector) Do(call *http.Request) (*http.Response, error) {
	// net/http finishes the dial of a cancelled request, and pools the
	// connection. Should the HEAD get out all the same, it is unsigned and harmless.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{ConnectStart: func(_, _ string) { cancel() }})
	head, err := http.NewRequestWithContext(ctx, http.MethodHead, call.URL.String(), nil)
	if err != nil {
		return nil, err
	}
	if response, err := c.client.Do(head); err == nil {
		_ = response.Body.Close()
	}
	return nil, errors.New("connected only")
}
