package receiver

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"

	"github.com/calhook/calhook/internal/logline"
	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/vendors"
)

// A Report is what happened to one request. It holds no body, secret or signature.
type Report struct {
	answer.Answer
	Vendor    string
	Event     vendors.Event // known only once verified
	Attempt   int           // zero if the vendor does not say
	GatewayID string
	Probe     bool
	Signed    bool // it bears some vendor's signature header
	Verified  bool
	Claimed   bool // it has a record
	Started   time.Time
	Took      time.Duration
	Steps     []Step
	Cause     error // why a step failed; for the log alone

	// Of a refusal: the id that it claims, and what it was kept as or why it was not.
	UnverifiedID string
	KeptAs       string
	NotKept      error
}

// A Step is the time that one part of the pipeline took.
type Step struct {
	Name string
	Took time.Duration
}

func (report *Report) describe(v vendors.Vendor, request gateway.Request, signatureHeaders []string) {
	report.GatewayID = request.ID
	report.Attempt, _ = strconv.Atoi(request.Header.Get(v.AttemptHeader))
	report.Probe = request.Header.Get("User-Agent") == answer.ProbeAgent
	report.Signed = slices.ContainsFunc(vendors.Presets, func(v vendors.Vendor) bool { return v.Signs(request.Header) }) ||
		slices.ContainsFunc(signatureHeaders, func(name string) bool { return request.Header.Get(name) != "" }) ||
		v.Signs(request.Header)
}

// time is deferred by each step.
func (report *Report) time(step string, start time.Time) {
	report.Steps = append(report.Steps, Step{step, time.Since(start)})
}

func (report *Report) finish(v vendors.Vendor, reply answer.Answer, err error) {
	report.Answer = reply
	if err != nil {
		report.Answer = answer.ToError(v, err)
	}
	if report.Result.Status() == http.StatusServiceUnavailable {
		report.Cause = err
	}
}

// metrics says what the request counts toward. Each name is billed, so there
// is one only for what an alarm needs and AWS does not publish itself.
func (report *Report) metrics() []logline.Count {
	switch report.Result {
	case answer.Accepted, answer.Duplicate:
		// The zero is what keeps the Signatures alarm quiet.
		return []logline.Count{{Name: "Accepted", Value: 1}, {Name: "SignatureFailed", Value: 0}}
	case answer.MalformedSignature, answer.StaleTimestamp, answer.FutureTimestamp, answer.BadSignature:
		if !report.Probe {
			return []logline.Count{{Name: "SignatureFailed", Value: 1}}
		}
	case answer.InvalidEvent, answer.IDMismatch:
		if report.Verified {
			return []logline.Count{{Name: "Invalid", Value: 1}}
		}
	case answer.TooLarge, answer.MissingSignature:
		if report.Signed {
			return []logline.Count{{Name: "Invalid", Value: 1}}
		}
	}
	return nil
}

// LogTo writes each report as one JSON line, with its metrics in CloudWatch's
// embedded format under the function's name.
func LogTo(w io.Writer, function string) func(context.Context, *Report) {
	logger := logline.New(w)
	return func(ctx context.Context, report *Report) {
		timings := []slog.Attr{slog.Float64("total", milliseconds(report.Took))}
		for _, step := range report.Steps {
			timings = append(timings, slog.Float64(step.Name, milliseconds(step.Took)))
		}
		attrs := []slog.Attr{
			slog.String("vendor", report.Vendor),
			slog.String("result", string(report.Result)),
			slog.String("event_id", report.Event.ID),
			slog.Int("attempt", report.Attempt),
			slog.GroupAttrs("ms", timings...),
			slog.String("gateway_id", report.GatewayID),
		}
		if invocation, ok := lambdacontext.FromContext(ctx); ok {
			attrs = append(attrs, slog.String("request_id", invocation.AwsRequestID))
		}
		level := slog.LevelInfo
		if report.Result.Status() != http.StatusOK {
			level = slog.LevelWarn
			attrs = append(attrs, refusal(report)...)
		}
		if report.Cause != nil {
			level = slog.LevelError
			attrs = append(attrs, logline.Failure(report.Cause)...)
		}
		logger.LogAttrs(ctx, level, "", append(attrs, logline.Metrics(function, report.Started, report.metrics()...)...)...)
	}
}

func refusal(report *Report) []slog.Attr {
	attrs := []slog.Attr{
		slog.String("detail", report.Detail),
		slog.String("unverified_event_id", report.UnverifiedID),
		slog.Bool("kept", report.KeptAs != ""),
		slog.String("refused_id", report.KeptAs),
	}
	if report.NotKept != nil {
		attrs = append(attrs, slog.String("not_kept", logline.Cause(report.NotKept)))
	}
	return attrs
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()/100) / 10 }
