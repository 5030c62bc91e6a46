package main

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/internal/ops/search"
	"github.com/calhook/calhook/pkg/dedupe"
)

// An eventView is a record as --json prints it.
type eventView struct {
	Vendor     string           `json:"vendor"`
	ID         string           `json:"event_id"`
	Type       string           `json:"event_type,omitzero"`
	State      dedupe.State     `json:"state"`
	ReceivedAt time.Time        `json:"received_at"`
	ExpiresAt  time.Time        `json:"expires_at"`
	Delivery   forwarder.Status `json:"delivery,omitzero"`
	// Body is JSON in a list. For one event it is a string, which keeps the exact bytes.
	Body any `json:"body,omitzero"`
}

func view(r dedupe.Record) eventView {
	return eventView{Vendor: r.Vendor, ID: r.ID, Type: r.Type, State: r.State, ReceivedAt: r.ReceivedAt, ExpiresAt: r.ExpiresAt}
}

type listFlags struct {
	filter         filterFlags
	match          matchFlag
	limit          limitFlag
	follow, bodies bool
}

func (a *app) listCommand() *cobra.Command {
	var flags listFlags
	cmd := &cobra.Command{
		Use:   "list [VENDOR]",
		Short: "List, search or export received events, newest first",
		Long: `List received events from the ledger, newest first. The queue is not touched.
With --since, --until or --match it lists every match, and otherwise the latest
20. With --follow the order is oldest first, and new events continue the list.`,
		Example: `  calhook events list
  calhook events list calberry --since 2h --type booking.created
  calhook events list --match 'jane doe'
  calhook events list --since 30d --json --bodies >export.jsonl
  calhook events list --local --follow`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeVendor,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.list(cmd, flags, args) },
	}
	flags.filter.register(cmd)
	flags.match.register(cmd)
	flags.limit.register(cmd)
	a.registerSource(cmd)
	cmd.Flags().BoolVar(&flags.bodies, "bodies", false, "with --json, add each event's body")
	cmd.Flags().BoolVarP(&flags.follow, "follow", "f", false, "go on printing events as they arrive")
	cmd.MarkFlagsMutuallyExclusive("follow", "until")
	return cmd
}

func (a *app) list(cmd *cobra.Command, flags listFlags, args []string) error {
	ctx := cmd.Context()
	q, err := flags.filter.query()
	if err != nil {
		return err
	}
	text, err := flags.match.text(cmd)
	if err != nil {
		return err
	}
	limit, err := flags.limit.get(cmd, flags.filter.hasRange() || !text.IsZero())
	if err != nil {
		return err
	}
	if flags.bodies && !a.json {
		return usagef("--bodies needs --json; to read one body, use: calhook events show")
	}
	s, chosen, err := a.vendorsOf(ctx, args)
	if err != nil {
		return err
	}

	l := &listing{ledger: s.Ledger, search: search.Search{Bucket: s.Bucket, Text: text, KeepBodies: flags.bodies}, table: a.eventTable()}
	q.Vendors = chosen.Names()
	q.Bodies = l.search.NeedsBodies()
	if flags.follow {
		return l.follow(ctx, s.Now, q, limit)
	}
	cut, err := l.newest(ctx, q, limit, l.add)
	l.finish(cut, limit)
	if err == nil && l.table.rows == 0 && !a.json {
		note("No events match.")
	}
	return remote(err)
}

// A listing prints the events that a search picks.
type listing struct {
	ledger dedupe.Ledger
	search search.Search
	table  *table
	noBody int
}

// newest visits the latest limit events, and reports whether it stopped at the limit.
func (l *listing) newest(ctx context.Context, q dedupe.Query, limit int, visit func(search.Hit)) (bool, error) {
	q.NewestFirst = true
	if q.State == "" && l.search.Text.IsZero() {
		q.PageSize = min(limit, dedupe.BatchSize)
	}
	n := 0
	defer startProgress("Reading")()
	for page, err := range l.search.Run(ctx, l.ledger.List(ctx, q)) {
		if err != nil {
			return false, err
		}
		l.noBody += page.NoBody
		for _, hit := range page.Hits {
			visit(hit)
			n++
			if n == limit {
				return true, nil
			}
		}
		l.table.flushIfSlow()
		addProgress(page.Read)
	}
	return false, nil
}

func (l *listing) add(hit search.Hit) {
	v := view(hit.Record)
	if hit.Payload != nil {
		v.Body = jsontext.Value(hit.Payload)
	}
	l.table.add(v, rowTime(hit.ReceivedAt), hit.Vendor, string(hit.State), hit.Type, hit.ID)
}

func (l *listing) finish(cut bool, limit int) {
	l.table.flush()
	if cut {
		noteLimit(limit)
	}
	if l.search.Text.IsZero() {
		noteNoBody(l.noBody, "to export")
	} else {
		noteNoBody(l.noBody, "to search")
	}
}

func noteNoBody(n int, purpose string) {
	if n > 0 {
		note("%s had no body %s.", count(n, "record"), purpose)
	}
}

func (a *app) eventTable() *table {
	return a.table(column{heading: "RECEIVED"}, column{heading: "VENDOR", optional: true}, column{heading: "STATE", state: true},
		column{heading: "TYPE", elastic: true}, column{heading: "ID"})
}
