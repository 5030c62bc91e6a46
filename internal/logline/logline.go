// Package logline holds what every function's log has in common.
package logline

import (
	"errors"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/calhook/calhook/internal/receiver/hedge"
)

// New makes a logger of JSON lines. It leaves out what is not known, since log
// bytes are billed.
func New(w io.Writer) *slog.Logger {
	return slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{ReplaceAttr: dropEmpty}))
}

func dropEmpty(_ []string, a slog.Attr) slog.Attr {
	if a.Value.Equal(slog.StringValue("")) || a.Value.Equal(slog.IntValue(0)) {
		return slog.Attr{}
	}
	return a
}

// Cause is an error's first line. Below that, AWS's signature error quotes our
// request, session token included.
func Cause(err error) string {
	first, _, _ := strings.Cut(err.Error(), "\n")
	return first
}

// Failure is an error's cause and, for a panic, where it happened.
func Failure(err error) []slog.Attr {
	attrs := []slog.Attr{slog.String("cause", Cause(err))}
	if bug, ok := errors.AsType[*hedge.Panic](err); ok {
		attrs = append(attrs, slog.String("stack", bug.Stack))
	}
	return attrs
}

// A Count is one value of a metric.
type Count struct {
	Name  string
	Value uint64 `json:"-"`
}

// Metrics makes a line carry counts, in CloudWatch's embedded format.
func Metrics(function string, at time.Time, counts ...Count) (attrs []slog.Attr) {
	if counts == nil {
		return nil
	}
	for _, c := range counts {
		attrs = append(attrs, slog.Uint64(c.Name, c.Value))
	}
	directive := struct {
		Namespace  string
		Dimensions [][]string
		Metrics    []Count
	}{"calhook", [][]string{{"FunctionName"}}, counts}
	return append(attrs, slog.String("FunctionName", function),
		slog.Group("_aws", "Timestamp", at.UnixMilli(), "CloudWatchMetrics", []any{directive}))
}
