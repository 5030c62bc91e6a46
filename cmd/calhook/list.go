package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/pkg/dedupe"
)

// An eventView is a record as --json prints it.
type eventView struct {
	Vendor     string       `json:"vendor"`
	ID         string       `json:"event_id"`
	Type       string       `json:"event_type,omitzero"`
	State      dedupe.State `json:"state"`
	ReceivedAt time.Time    `json:"received_at"`
	ExpiresAt  time.Time    `json:"expires_at"`
	Body       string       `json:"body,omitzero"`

	Delivery forwarder.Status `json:"delivery,omitzero"`
}

func view(r dedupe.Record) eventView {
	return eventView{Vendor: r.Vendor, ID: r.ID, Type: r.Type, State: r.State, ReceivedAt: r.ReceivedAt, ExpiresAt: r.ExpiresAt}
}

func (a *app) listCommand() *cobra.Command {
	var filter filterFlags
	var limit limitFlag
	var follow bool
	cmd := &cobra.Command{
		Use:   "list [VENDOR]",
		Short: "List received events, newest first",
		Long: `List received events from the ledger, newest first. The queue is not touched.
With --since or --until it lists every match, and otherwise the latest 20.
With --follow the order is oldest first, so that new events continue the list.`,
		Example: `  calhook events list
  calhook events list calberry --since 2h --type booking.created
  calhook events list --local --follow`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeVendor,
		RunE: func(cmd *cobra.Command, args []string) error {
			q, err := filter.query()
			if err != nil {
				return err
			}
			limit, err := limit.get(cmd, filter.hasRange())
			if err != nil {
				return err
			}
			s, chosen, err := a.vendorsOf(cmd.Context(), args)
			if err != nil {
				return err
			}
			q.Vendors = chosen.Names()
			if follow {
				return a.follow(cmd.Context(), s, q, limit)
			}
			return remote(a.list(cmd.Context(), s.Ledger, q, limit))
		},
	}
	filter.register(cmd)
	limit.register(cmd)
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing events as they arrive")
	cmd.MarkFlagsMutuallyExclusive("follow", "until")
	return cmd
}

// newest visits the latest limit records, and reports whether it stopped at the limit.
func newest(ctx context.Context, ledger dedupe.Ledger, q dedupe.Query, limit int, visit func(dedupe.Record)) (bool, error) {
	q.NewestFirst = true
	if q.State == "" {
		q.PageSize = min(limit, dedupe.BatchSize)
	}
	n := 0
	defer startProgress("Searching")()
	for page, err := range ledger.List(ctx, q) {
		if err != nil {
			return false, err
		}
		addProgress(len(page))
		for _, r := range page {
			visit(r)
			n++
			if n == limit {
				return true, nil
			}
		}
	}
	return false, nil
}

func (a *app) list(ctx context.Context, ledger dedupe.Ledger, q dedupe.Query, limit int) error {
	t := a.eventTable()
	cut, err := newest(ctx, ledger, q, limit, func(r dedupe.Record) { addEvent(t, r) })
	t.flush()
	if cut {
		noteLimit(limit)
	}
	if err == nil && t.rows == 0 && !a.json {
		note("No events match.")
	}
	return err
}

func (a *app) eventTable() *table {
	return a.table(column{heading: "RECEIVED"}, column{heading: "VENDOR", optional: true}, column{heading: "STATE", state: true},
		column{heading: "TYPE", elastic: true}, column{heading: "ID"})
}

func addEvent(t *table, r dedupe.Record) {
	t.add(view(r), rowTime(r.ReceivedAt), r.Vendor, string(r.State), r.Type, r.ID)
}
