package forwarder

import (
	"log/slog"
	"time"
)

// lateAfter is how long an event may take before a person should hear of it.
const lateAfter = 5 * time.Minute

// undelivered makes a log line count in the metric of that name. The queue's age
// is not enough for an alarm: SQS may leave out a message that it has handed out
// three times, and ours get there in under a minute.
func undelivered(function string) []slog.Attr {
	directive := map[string]any{
		"Namespace":  "calhook",
		"Dimensions": [][]string{{"FunctionName"}},
		"Metrics":    []map[string]string{{"Name": "Undelivered"}},
	}
	return []slog.Attr{
		slog.Int("Undelivered", 1),
		slog.String("FunctionName", function),
		slog.Group("_aws", "Timestamp", time.Now().UnixMilli(), "CloudWatchMetrics", []any{directive}),
	}
}
