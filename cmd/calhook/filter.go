package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/ops/refused"
	"github.com/calhook/calhook/internal/ops/search"
	"github.com/calhook/calhook/internal/ops/when"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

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

// rangeFlags select by time and type.
type rangeFlags struct {
	since, until once
	types        []string
}

func (f *rangeFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(&f.since, "since", "received from this `time` on: 2h, 9am, 'yesterday 22:00', a date")
	flags.Var(&f.until, "until", "received before this `time`, or by the end of this date")
	flags.StringArrayVar(&f.types, "type", nil, "of exactly this `type`; repeat it for several")
}

func (f *rangeFlags) hasRange() bool { return f.since != "" || f.until != "" }

func (f *rangeFlags) given() bool { return f.hasRange() || len(f.types) > 0 }

func (f *rangeFlags) query() (q dedupe.Query, err error) {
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

// filterFlags select events.
type filterFlags struct {
	rangeFlags
	state once
}

var states = []string{string(dedupe.Pending), string(dedupe.Queued)}

func (f *filterFlags) register(cmd *cobra.Command) {
	f.rangeFlags.register(cmd)
	cmd.Flags().Var(&f.state, "state", "in this `state`: pending or queued")
	offer(cmd, "state", states)
}

func (f *filterFlags) given() bool { return f.rangeFlags.given() || f.state != "" }

func (f *filterFlags) query() (dedupe.Query, error) {
	q, err := f.rangeFlags.query()
	if err != nil || f.state == "" {
		return q, err
	}
	state, err := oneOf("state", f.state.String(), states)
	q.State = dedupe.State(state)
	return q, err
}

// refusedFilterFlags select refused requests.
type refusedFilterFlags struct {
	rangeFlags
	results []string
}

var keptResults = []string{"bad_signature", "secret_unavailable", "invalid_event", "id_mismatch", "storage_unavailable"}

func (f *refusedFilterFlags) register(cmd *cobra.Command) {
	f.rangeFlags.register(cmd)
	cmd.Flags().StringArrayVar(&f.results, "result", nil, "refused with this `result`, such as bad_signature; repeat it for several")
	offer(cmd, "result", keptResults)
}

func (f *refusedFilterFlags) given() bool { return f.rangeFlags.given() || len(f.results) > 0 }

func (f *refusedFilterFlags) filter() (refused.Filter, error) {
	q, err := f.query()
	if err != nil {
		return refused.Filter{}, err
	}
	filter := refused.Filter{Since: q.Since, Until: q.Until, Types: q.Types}
	for _, typed := range f.results {
		result, err := oneOf("result", typed, keptResults)
		if err != nil {
			return filter, err
		}
		filter.Results = append(filter.Results, result)
	}
	return filter, nil
}

func offer(cmd *cobra.Command, flag string, choices []string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

func oneOf(flag, typed string, choices []string) (string, error) {
	value := strings.ToLower(strings.TrimSpace(typed))
	if !slices.Contains(choices, value) {
		return "", usagef("--%s is %q: want %s", flag, typed, strings.Join(choices, " or "))
	}
	return value, nil
}

// A matchFlag is text to look for in bodies.
type matchFlag struct{ once }

func (f *matchFlag) register(cmd *cobra.Command) {
	cmd.Flags().Var(f, "match", "with this `text` in a string of the body, in any letter case")
}

func (f *matchFlag) text(cmd *cobra.Command) (search.Text, error) {
	if !cmd.Flags().Changed("match") {
		return search.Text{}, nil
	}
	text, err := search.NewText(f.String())
	if err != nil {
		return text, usagef("--match: %w", err)
	}
	return text, nil
}

// A limitFlag is the most lines of a listing, or zero for all.
type limitFlag int

func (l *limitFlag) register(cmd *cobra.Command) {
	cmd.Flags().IntVarP((*int)(l), "limit", "n", 0, "show at most this `many`; 0 for all (default: 20, or all in a range)")
}

// get gives 20 unless the flag is set, or the listing is bounded in another way.
func (l limitFlag) get(cmd *cobra.Command, bounded bool) (int, error) {
	if l < 0 {
		return 0, usagef("--limit is %d: want 0 or more", l)
	}
	if bounded || cmd.Flags().Changed("limit") {
		return int(l), nil
	}
	return 20, nil
}

func noteLimit(limit int) { note("These are the latest %d. --limit 0 shows all.", limit) }

// consentFlags are for a command that asks before it changes much.
type consentFlags struct{ dryRun, yes bool }

func (f *consentFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show what would be done, and change nothing")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask first")
}

// typedIDs drops the white space that a paste or a Windows file leaves around
// an id, unless the ledger has the id with it. It also drops repeats.
func typedIDs(ctx context.Context, ledger dedupe.Ledger, list vendors.List, typed []string) (ids []string, err error) {
	seen := map[string]bool{}
	for _, id := range typed {
		trimmed := strings.TrimSpace(id)
		if trimmed == "" {
			return nil, usagef("an event id is empty")
		}
		if id != trimmed {
			exact, err := ledger.Get(ctx, list.Keys(id), false)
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
