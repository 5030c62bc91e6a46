package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/ops/refused"
	"github.com/calhook/calhook/internal/ops/search"
	"github.com/calhook/calhook/internal/ops/when"
	"github.com/calhook/calhook/pkg/dedupe"
)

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
