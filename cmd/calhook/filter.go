package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/ops/when"
	"github.com/calhook/calhook/pkg/dedupe"
)

// filterFlags select events, for "list" and "replay".
type filterFlags struct {
	since, until, state once
	types               []string
}

// A once is a flag that refuses a second value, where a plain one would drop the first.
type once string

func (o *once) String() string { return string(*o) }
func (o *once) Type() string   { return "string" }

func (o *once) Set(value string) error {
	if *o != "" && *o != once(value) {
		return fmt.Errorf("it takes one value, and already has %q", *o)
	}
	*o = once(value)
	return nil
}

func (f *filterFlags) hasRange() bool { return f.since != "" || f.until != "" }

func (f *filterFlags) given() bool { return f.hasRange() || f.state != "" || len(f.types) > 0 }

func (f *filterFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(&f.since, "since", "received from this `time` on: 2h, 7d, a date, or RFC 3339")
	flags.Var(&f.until, "until", "received before this `time`, or by the end of this date")
	flags.StringArrayVar(&f.types, "type", nil, "of exactly this `type`; repeat it for several")
	flags.Var(&f.state, "state", "in this `state`: pending or queued")
	states := []string{string(dedupe.Pending), string(dedupe.Queued)}
	_ = cmd.RegisterFlagCompletionFunc("state", cobra.FixedCompletions(states, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

func (f *filterFlags) query() (q dedupe.Query, err error) {
	now := time.Now()
	if len(f.types) > dedupe.MaxTypes {
		return q, usagef("--type is given %d times: the most is %d", len(f.types), dedupe.MaxTypes)
	}
	for _, typed := range f.types {
		eventType := strings.TrimSpace(typed)
		if eventType == "" {
			return q, usagef("--type is empty")
		}
		q.Types = append(q.Types, eventType)
	}
	q.State = dedupe.State(strings.ToLower(strings.TrimSpace(f.state.String())))
	if q.State != "" && q.State != dedupe.Pending && q.State != dedupe.Queued {
		return q, usagef("--state is %q: want %s or %s", f.state, dedupe.Pending, dedupe.Queued)
	}
	if f.since != "" {
		q.Since, err = when.Parse(f.since.String(), now)
		if err != nil {
			return q, usagef("--since: %w", err)
		}
	}
	if f.until != "" {
		q.Until, err = when.ParseEnd(f.until.String(), now)
		if err != nil {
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
			ids = append(ids, id)
			seen[id] = true
		}
	}
	return ids, nil
}
