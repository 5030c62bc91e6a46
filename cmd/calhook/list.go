package main

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/pkg/dedupe"
)

const (
	listRow      = "%-25s  %-8s  %-7s  %-24s  %s"
	defaultLimit = 20 // when no range says how far back to go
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
}

func view(r dedupe.Record) eventView {
	return eventView{Vendor: r.Vendor, ID: r.ID, Type: r.Type, State: r.State, ReceivedAt: r.ReceivedAt, ExpiresAt: r.ExpiresAt}
}

func (a *app) listCommand() *cobra.Command {
	var filter filterFlags
	var limit int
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
			if limit < 0 {
				return usagef("--limit is %d: want 0 or more", limit)
			}
			if !cmd.Flags().Changed("limit") && !filter.hasRange() {
				limit = defaultLimit
			}
			s, chosen, err := a.vendorsOf(cmd.Context(), args)
			if err != nil {
				return err
			}
			q.Vendors = chosen.Names()
			if follow {
				return remote(a.follow(cmd.Context(), s.Ledger, q, limit))
			}
			return remote(a.list(cmd.Context(), s.Ledger, q, limit))
		},
	}
	filter.register(cmd)
	cmd.Flags().IntVarP(&limit, "limit", "n", 0, "show at most this `many`; 0 for all (default: all in a range, or else 20)")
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
	progress("Searching...")
	defer progress("")
	for page, err := range ledger.List(ctx, q) {
		if err != nil {
			return false, err
		}
		progress("")
		for _, r := range page {
			visit(r)
			n++
			if n == limit {
				return true, nil
			}
		}
		progress("Searching before " + localTime(page[len(page)-1].ReceivedAt) + "...")
	}
	return false, nil
}

func (a *app) list(ctx context.Context, ledger dedupe.Ledger, q dedupe.Query, limit int) error {
	found := false
	cut, err := newest(ctx, ledger, q, limit, func(r dedupe.Record) {
		if !found {
			a.printHeading()
		}
		found = true
		a.printRow(r)
	})
	if cut {
		noteLimit(limit)
	}
	if err == nil && !found && !a.json {
		note("No events match.")
	}
	return err
}

func noteLimit(limit int) { note("These are the latest %d. --limit 0 shows all.", limit) }

func (a *app) printHeading() {
	if !a.json {
		a.print(nil, listRow, "RECEIVED", "VENDOR", "STATE", "TYPE", "ID")
	}
}

func (a *app) printRow(r dedupe.Record) {
	a.print(view(r), listRow, localTime(r.ReceivedAt), r.Vendor, r.State, cmp.Or(r.Type, "-"), r.ID)
}
