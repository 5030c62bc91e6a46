package forwarder

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/calhook/calhook/internal/logline"
	"github.com/calhook/calhook/internal/receiver/hedge"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

const (
	// deadLettersFor is how long a status must outlast its last attempt.
	deadLettersFor = 15 * 24 * time.Hour
	// lateAfter is how long an event may take before a person should hear of it.
	lateAfter = 5 * time.Minute
)

// An attempt is what became of one receive of a message.
type attempt struct {
	Reply
	key      dedupe.Key
	replayID string
	number   int
	began    time.Time
	wait     time.Duration
	// overdue means that the three days are over. The message is then only handed
	// back until the queue has counted it out.
	overdue bool
	late    bool  // it failed, and its next attempt is lateAfter or more from its first
	cause   error // of a failure on our side; for the log alone
}

func (f *Forwarder) attempt(ctx context.Context, record events.SQSMessage, to route) attempt {
	attribute := func(name string) string { return aws.ToString(record.MessageAttributes[name].StringValue) }
	a := attempt{key: dedupe.Key{Vendor: attribute("vendor"), ID: attribute("event_id")}, replayID: attribute("replay_id"), began: time.Now()}
	a.number, _ = strconv.Atoi(record.Attributes["ApproximateReceiveCount"])
	a.number = max(a.number, 1)
	first := a.began
	if ms, err := strconv.ParseInt(record.Attributes["ApproximateFirstReceiveTimestamp"], 10, 64); err == nil && a.number > 1 {
		first = time.UnixMilli(ms)
	}
	if time.Since(first) >= tryFor {
		a.overdue = true
		a.Problem = "its three days are over"
		return a
	}

	a.Reply, a.cause = f.post(ctx, record, a.number, to)
	switch {
	case errors.Is(a.cause, ErrNoURL), errors.Is(a.cause, ErrUnusable):
		a.Problem = a.cause.Error()
	case a.cause != nil:
		a.Problem = "calhook could not make the request; see the function's log"
	}
	if a.number < vendors.ForwardReceives {
		a.wait = nextWait(a.number, time.Since(first), a.RetryAfter)
	}
	if f.config.Local {
		a.wait = min(a.wait, LocalWait)
	}
	a.late = a.Problem != "" && time.Since(first)+a.wait >= lateAfter
	return a
}

func (f *Forwarder) post(ctx context.Context, record events.SQSMessage, number int, to route) (_ Reply, err error) {
	defer hedge.Recover(&err)
	ctx, cancel := endSooner(ctx, hideTime)
	defer cancel()
	if to.err != nil {
		return Reply{}, to.err
	}
	m, err := f.reader.FromLambda(ctx, record)
	if err != nil {
		return Reply{}, err
	}
	return to.Post(ctx, m, number), nil
}

// hide sets a message's next attempt. If it fails, that comes after the queue's own timeout.
func (f *Forwarder) hide(ctx context.Context, record events.SQSMessage, wait time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := f.queue.ChangeMessageVisibility(ctx, &sqs.ChangeMessageVisibilityInput{
		QueueUrl: &f.config.QueueURL, ReceiptHandle: &record.ReceiptHandle, VisibilityTimeout: int32(math.Ceil(wait.Seconds())),
	})
	if err != nil {
		f.log.Error("cannot set the next attempt", "message_id", record.MessageId, "cause", logline.Cause(err))
	}
}

// record logs an attempt and saves its status. Nothing depends on either.
func (f *Forwarder) record(ctx context.Context, a attempt) {
	status := a.status()
	if a.overdue && status.State != Dead {
		return
	}
	level := slog.LevelInfo
	attrs := []slog.Attr{
		slog.String("vendor", a.key.Vendor), slog.String("result", string(status.State)), slog.String("event_id", a.key.ID),
		slog.Int("attempt", status.Attempts), slog.Int("status", a.Status), slog.String("detail", a.Problem),
		slog.Int64("ms", time.Since(a.began).Milliseconds()),
	}
	if a.Problem != "" {
		level = slog.LevelWarn
	}
	if a.cause != nil {
		level = slog.LevelError
		attrs = append(attrs, logline.Failure(a.cause)...)
	}
	if a.late && f.config.Function != "" {
		// The queue's age is not enough for an alarm: SQS may leave out a message that
		// it has handed out three times, and ours get there in under a minute.
		attrs = append(attrs, logline.Metrics(f.config.Function, time.Now(), logline.Count{Name: "Undelivered", Value: 1})...)
	}
	f.log.LogAttrs(ctx, level, "forward", attrs...)

	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := status.save(ctx, f.ledger, a.key, time.Now().Add(max(f.config.Retention, deadLettersFor)))
	if err != nil {
		f.log.Error("cannot save a delivery's status", "vendor", a.key.Vendor, "event_id", a.key.ID, "cause", logline.Cause(err))
	}
}

func (a attempt) status() Status {
	s := Status{State: Delivered, Attempts: a.number, At: a.began, Code: a.Status, Problem: a.Problem, ReplayID: a.replayID}
	if a.overdue {
		s.Attempts = 0
	}
	switch {
	case a.Problem == "":
	case a.number >= vendors.ForwardReceives:
		s.State = Dead
	default:
		s.State = Waiting
		s.Next = time.Now().Add(a.wait)
	}
	return s
}
