package receiver

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/pkg/dedupe"
)

// warmWait bounds the wait during init. A slower read goes on, and the first
// request joins it.
const warmWait = 500 * time.Millisecond

// Warm does during init what the first request would do in turn: it reads the
// secret and, while that answer is on its way, gets everything else ready. It
// cannot fail. The time since the process started counts against the first request.
func (r *Receiver) Warm(processStart time.Time) {
	// The secret is the longest path, so it has the CPU until its request is out.
	prepare := sync.OnceFunc(func() { go r.prepare() })
	loaded := make(chan struct{})
	go func() {
		defer close(loaded)
		ctx, cancel := context.WithTimeout(context.Background(), r.budget()/2)
		defer cancel()
		r.secrets.Preload(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { prepare() }}))
	}()
	select {
	case <-loaded:
	case <-time.After(warmWait):
	}
	r.coldStart.Store(int64(time.Since(processStart)))
}

// prepare connects to DynamoDB and SQS, and sends them nothing. Only the SDK
// knows which host a call goes to, so it starts a call and stops it there.
func (r *Receiver) prepare() {
	ctx := context.Background()
	_, _ = r.ledger.Client.PutItem(ctx, &dynamodb.PutItemInput{TableName: &r.config.Table, Item: map[string]types.AttributeValue{}},
		func(o *dynamodb.Options) { o.HTTPClient = connector{o.HTTPClient} })
	_, _ = r.queue.SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: &r.config.QueueURL, MessageBody: aws.String("")},
		func(o *sqs.Options) { o.HTTPClient = connector{o.HTTPClient} })

	// The JSON and gzip packages build their tables on first use.
	payload := gateway.Respond(http.StatusOK, answer.ToAccepted)
	_, _ = gateway.Decode(payload, 0)
	dedupe.Compress(payload)
}

// A connector opens a connection to a request's host, and drops the request.
type connector struct{ client aws.HTTPClient }

func (c connector) Do(call *http.Request) (*http.Response, error) {
	// net/http finishes the dial of a cancelled request, and pools the connection;
	// TestFirstRequestUsesTheConnectionsOfInit holds it to that. Should the HEAD get out all the same, it is unsigned and harmless.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{ConnectStart: func(_, _ string) { cancel() }})
	head, err := http.NewRequestWithContext(ctx, http.MethodHead, call.URL.String(), nil) //nolint:gosec // the SDK's own endpoint
	if err != nil {
		return nil, err
	}
	if response, err := c.client.Do(head); err == nil {
		_ = response.Body.Close()
	}
	return nil, errors.New("connected only")
}
