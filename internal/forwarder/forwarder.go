// Package forwarder takes a vendor's queue, and posts each event to the user's
// app. The queue does the waiting: a failed message is hidden until its next
// attempt, and only a 2xx lets one be deleted.
package forwarder

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/calhook/calhook/internal/boot"
	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/pkg/dedupe"
	"github.com/calhook/calhook/pkg/message"
)

const (
	// These are kept back from Lambda's deadline, to hide what failed and then to
	// report it. A function that times out reports nothing.
	hideTime   = 2500 * time.Millisecond
	reportTime = 500 * time.Millisecond
	// callTimeout bounds a call to AWS that a delivery can do without.
	callTimeout = 2 * time.Second
	// readEvery is how long a destination is used before it is read again.
	readEvery = time.Minute

	// LocalWait is the longest wait on a developer's machine.
	LocalWait = 10 * time.Second
)

// Config is one forwarder's settings.
type Config struct {
	Table, QueueURL, DestinationID string
	Retention                      time.Duration
	// Function names the metric. Off Lambda it is empty, and there is no metric.
	Function string
	// Local shortens the waits, and reads the destination for each batch.
	Local bool
}

// LoadConfig reads the settings, and names every one that is missing or wrong.
func LoadConfig(getenv func(string) string) (Config, error) {
	e := boot.Environment{Getenv: getenv}
	c := Config{
		Table:         e.Required("TABLE_NAME"),
		QueueURL:      e.Required("QUEUE_URL"),
		DestinationID: e.Required("DESTINATION_ID"),
		Retention:     e.Retention(),
		Function:      getenv("AWS_LAMBDA_FUNCTION_NAME"),
	}
	return c, e.Err()
}

// A Forwarder delivers one vendor's events. It is safe for concurrent use.
type Forwarder struct {
	config Config
	store  Store
	ledger dedupe.Ledger
	queue  *sqs.Client
	reader message.Reader
	log    *slog.Logger

	mu     sync.Mutex
	held   Destination
	readAt time.Time
}

// New makes a forwarder that logs a line for each attempt.
func New(c Config, sdk aws.Config, log *slog.Logger) *Forwarder {
	return &Forwarder{
		config: c,
		store:  Store{secretsmanager.NewFromConfig(sdk), c.DestinationID},
		ledger: dedupe.Ledger{Client: dynamodb.NewFromConfig(sdk), Table: c.Table},
		queue:  sqs.NewFromConfig(sdk),
		reader: message.Reader{S3: bucket.Open(sdk, "").Client},
		log:    log,
	}
}

// Handle delivers a batch's events all at once, and returns those that SQS must
// keep. Its error is always nil: one would bring back the whole batch.
func (f *Forwarder) Handle(ctx context.Context, batch events.SQSEvent) (events.SQSEventResponse, error) {
	ctx, cancel := endSooner(ctx, reportTime)
	defer cancel()
	groups := map[string][]events.SQSMessage{}
	for _, record := range batch.Records {
		group := record.Attributes["MessageGroupId"]
		groups[group] = append(groups[group], record)
	}
	var to route
	to.Destination, to.err = f.destination(ctx)

	var running sync.WaitGroup
	failures := make(chan []events.SQSMessage, len(groups))
	for _, records := range groups {
		running.Go(func() { failures <- f.deliverGroup(ctx, records, to) })
	}
	running.Wait()
	close(failures)

	response := events.SQSEventResponse{BatchItemFailures: []events.SQSBatchItemFailure{}}
	for records := range failures {
		for _, record := range records {
			response.BatchItemFailures = append(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: record.MessageId})
		}
	}
	return response, nil
}

func endSooner(ctx context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, deadline.Add(-by))
}

// A route is the destination of a batch, or why it has none.
type route struct {
	Destination
	err error
}

// deliverGroup takes an event and its replays in order, and returns the first
// that fails with all after it, as a FIFO queue requires.
func (f *Forwarder) deliverGroup(ctx context.Context, records []events.SQSMessage, to route) []events.SQSMessage {
	var attempts []attempt
	var hiding sync.WaitGroup
	for len(records) > 0 {
		a := f.attempt(ctx, records[0], to)
		attempts = append(attempts, a)
		if a.Problem != "" {
			for _, record := range records {
				hiding.Go(func() { f.hide(ctx, record, a.wait) })
			}
			break
		}
		records = records[1:]
	}
	for _, a := range attempts {
		f.record(ctx, a)
	}
	hiding.Wait()
	return records
}

// destination goes on with the one in hand while Secrets Manager fails.
func (f *Forwarder) destination(ctx context.Context) (Destination, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	inHand := f.held.URL != ""
	if inHand && !f.config.Local && time.Since(f.readAt).Abs() < readEvery {
		return f.held, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*callTimeout)
	defer cancel()
	d, err := f.store.Read(ctx)
	answered := err == nil || errors.Is(err, ErrNoURL) || errors.Is(err, ErrUnusable)
	if !answered && inHand && time.Since(f.readAt) < time.Hour {
		return f.held, nil
	}
	f.held = d
	f.readAt = time.Now().Round(0) // the monotonic clock may stand still in a freeze
	return d, err
}
