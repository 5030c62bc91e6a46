package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/calhook/calhook/internal/local/dev"
	"github.com/calhook/calhook/internal/receiver"
)

// printActivity is one line of calhook dev.
func printActivity(at time.Time, vendor, status, result, id, detail string) {
	start := fmt.Sprintf("%s  %-8s  %3s ", at.Format(time.TimeOnly), escape(cmp.Or(vendor, "-")), cmp.Or(status, "-"))
	line := wrap(os.Stdout, start+textOf("%-13s  %-9s  %s", result, cmp.Or(id, "-"), detail), "          ")
	write([]byte(strings.Replace(line, start+result, start+paint(result), 1) + "\n"))
}

func (a *app) printMiss(m dev.Miss) {
	if a.json {
		write(jsonLine(m))
		return
	}
	printActivity(m.Time, "", fmt.Sprint(m.Status), m.Result, "", m.Detail)
}

func printReport(_ context.Context, r *receiver.Report) {
	detail := r.Detail
	if r.Cause != nil {
		detail = fmt.Sprintf("%s (%v)", detail, r.Cause)
	}
	if r.KeptAs != "" {
		detail += " (kept as " + r.KeptAs + ")"
	}
	printActivity(r.Started, r.Vendor, fmt.Sprint(r.Result.Status()), string(r.Result), r.Event.ID, detail)
}

// An activityLog prints the sweeper's and forwarders' log lines in the same columns.
type activityLog struct{ attrs []slog.Attr }

func (activityLog) Enabled(context.Context, slog.Level) bool { return true }

func (l activityLog) WithGroup(string) slog.Handler { return l }

func (l activityLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	return activityLog{slices.Concat(l.attrs, attrs)}
}

func (l activityLog) Handle(_ context.Context, r slog.Record) error {
	r = r.Clone()
	r.AddAttrs(l.attrs...)
	fields := map[string]string{}
	for a := range r.Attrs {
		if text := a.Value.String(); text != "0" || a.Key == "event_id" {
			fields[a.Key] = text
		}
	}
	detail := r.Message
	if fields["attempt"] != "" {
		detail = "forwarding, attempt " + fields["attempt"]
	}
	if why := cmp.Or(fields["cause"], fields["detail"]); why != "" {
		detail += ": " + why
	}
	printActivity(r.Time, fields["vendor"], fields["status"], cmp.Or(fields["result"], strings.ToLower(r.Level.String())), fields["event_id"], detail)
	return nil
}
