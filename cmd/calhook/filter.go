package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/when"
	"github.com/calhook/calhook/pkg/dedupe"
)

// filterFlags select events, for "list" and "replay".
type filterFlags struct{ since, until, eventType, state string }

func (f *filterFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.since, "since", "", "received from this `time` on: 2h, 7d, a date, or RFC 3339")
	flags.StringVar(&f.until, "until", "", "received before this `time`, or by the end of this date")
	flags.StringVar(&f.eventType, "type", "", "of exactly this `type`")
	flags.StringVar(&f.state, "state", "", "in this `state`: pending or queued")
	states := []string{string(dedupe.Pending), string(dedupe.Queued)}
	_ = cmd.RegisterFlagCompletionFunc("state", cobra.FixedCompletions(states, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

func (f *filterFlags) query() (q dedupe.Query, err error) {
	now := time.Now()
	q.Type, q.State = strings.TrimSpace(f.eventType), dedupe.State(strings.ToLower(strings.TrimSpace(f.state)))
	if q.State != "" && q.State != dedupe.Pending && q.State != dedupe.Queued {
		return q, usagef("--state is %q: want %s or %s", f.state, dedupe.Pending, dedupe.Queued)
	}
	if f.since != "" {
		if q.Since, err = when.Parse(f.since, now); err != nil {
			return q, usagef("--since: %w", err)
		}
	}
	if f.until != "" {
		if q.Until, err = when.ParseEnd(f.until, now); err != nil {
			return q, usagef("--until: %w", err)
		}
		if !q.Since.Before(q.Until) {
			return q, usagef("--since (%s) is not before --until (%s)", localTime(q.Since), localTime(q.Until))
		}
	}
	return q, nil
}

// typedIDs drops the white space that a paste or a Windows file leaves around
// an id, unless the ledger has the id with it. It also drops repeats.
func typedIDs(ctx context.Context, ledger dedupe.Ledger, vendor string, typed []string) (ids []string, err error) {
	seen := map[string]bool{}
	for _, id := range typed {
		trimmed := strings.TrimSpace(id)
		if trimmed == "" {
			return nil, usagef("an event id is empty")
		}
		if id != trimmed {
			exact, err := ledger.Get(ctx, []dedupe.Key{{Vendor: vendor, ID: id}}, false)
			if err != nil {
				return nil, remote(err)
			}
			if len(exact) == 0 {
				id = trimmed
			}
		}
		if !seen[id] {
			ids, seen[id] = append(ids, id), true
		}
	}
	return ids, nil
}
