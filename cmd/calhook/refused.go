package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/ops/refused"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/vendors"
)

// A refusedView is a kept request as --json prints it.
type refusedView struct {
	ID        string      `json:"id"`
	Vendor    string      `json:"vendor"`
	Result    string      `json:"result"`
	ArrivedAt time.Time   `json:"arrived_at"`
	Verified  bool        `json:"verified"`
	EventID   string      `json:"claimed_event_id,omitzero"`
	Type      string      `json:"claimed_event_type,omitzero"`
	MayBeTest bool        `json:"may_be_test_event,omitzero"`
	Header    http.Header `json:"headers,omitzero"`
	Body      string      `json:"body,omitzero"`
}

func viewRefused(r refused.Request) refusedView {
	return refusedView{
		ID: r.ID, Vendor: r.Vendor, Result: r.Result, ArrivedAt: r.At(),
		Verified: r.Verified, EventID: r.Claimed.ID, Type: r.Claimed.Type, MayBeTest: r.MayBeTest,
	}
}

func openShelf(ctx context.Context, s *stack.Stack, list vendors.List) (refused.Shelf, error) {
	shelf, err := refused.Open(ctx, s, list)
	if errors.Is(err, refused.ErrNoBucket) {
		return shelf, &failure{exitNo, err, ""}
	}
	return shelf, remote(err)
}

func (a *app) refusedListCommand() *cobra.Command {
	var flags refusedFilterFlags
	var limit limitFlag
	cmd := &cobra.Command{
		Use:   "list [VENDOR]",
		Short: "List the refused requests that were kept, newest first",
		Long: `List the requests that were refused in the last 7 days and kept, newest first.
SIGNED says whether the current secret signed one. If not, its type and event id
are a stranger's word.`,
		Example: `  calhook refused list
  calhook refused list calspark --result id_mismatch --since 2h`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeVendor,
		RunE: func(cmd *cobra.Command, args []string) error {
			filter, err := flags.filter()
			if err != nil {
				return err
			}
			n, err := limit.get(cmd, flags.hasRange())
			if err != nil {
				return err
			}
			s, chosen, err := a.vendorsOf(cmd.Context(), args)
			if err != nil {
				return err
			}
			shelf, err := openShelf(cmd.Context(), s, chosen)
			if err != nil {
				return err
			}
			err = a.listRefused(cmd.Context(), shelf, filter, n)
			if !s.KeepsRefused() {
				note("This stack has KeepRefused or KeepBodies set to false, so it keeps no more.")
			}
			return remote(err)
		},
	}
	flags.register(cmd)
	limit.register(cmd)
	return cmd
}

func (a *app) listRefused(ctx context.Context, shelf refused.Shelf, filter refused.Filter, limit int) error {
	defer startProgress("Reading")()
	t := a.table(column{heading: "ARRIVED"}, column{heading: "VENDOR", optional: true}, column{heading: "RESULT", state: true},
		column{heading: "SIGNED"}, column{heading: "TYPE", elastic: true}, column{heading: "EVENT", optional: true}, column{heading: "ID"})
	defer t.flush()
	for r, err := range shelf.List(ctx, filter) {
		if err != nil {
			return err
		}
		if t.rows == limit && limit > 0 {
			t.flush()
			noteLimit(limit)
			return nil
		}
		addProgress(1)
		t.add(viewRefused(r), rowTime(r.At()), r.Vendor, r.Result, yesNo(r.Verified), r.Claimed.Type, r.Claimed.ID, r.ID)
	}
	if t.rows == 0 && !a.json {
		note("No refused requests match.")
	}
	return nil
}

func yesNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

func (a *app) refusedShowCommand() *cobra.Command {
	var bodyOnly bool
	cmd := &cobra.Command{
		Use:               "show [VENDOR] ID",
		Short:             "Show a refused request",
		Example:           `  calhook refused show calberry rf_yt9r2k1qw4hx7ma`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: completeVendor,
		RunE: func(cmd *cobra.Command, args []string) error {
			last := len(args) - 1
			r, err := a.findRefused(cmd.Context(), args[:last], args[last])
			if err != nil {
				return err
			}
			a.showRefused(r, bodyOnly)
			return nil
		},
	}
	cmd.Flags().BoolVar(&bodyOnly, "body", false, "print only the body: its exact bytes, unless to a terminal")
	return cmd
}

func (a *app) findRefused(ctx context.Context, vendor []string, id string) (refused.Request, error) {
	ref, err := bucket.ParseRef("", id)
	if err != nil {
		return refused.Request{}, &failure{exitUsage, err, "calhook refused list gives the ids"}
	}
	s, chosen, err := a.vendorsOf(ctx, vendor)
	if err != nil {
		return refused.Request{}, err
	}
	shelf, err := openShelf(ctx, s, chosen)
	if err != nil {
		return refused.Request{}, err
	}
	r, err := shelf.Find(ctx, ref.ID)
	if err != nil {
		return r, notKept(fmt.Errorf("%s: %w", ref.ID, err))
	}
	return r, nil
}

func notKept(err error) error {
	if errors.Is(err, bucket.ErrGone) {
		return &failure{exitNo, err, "it was admitted or erased, is over 7 days old, or is another vendor's"}
	}
	return remote(err)
}

func (a *app) showRefused(r refused.Request, bodyOnly bool) {
	switch {
	case bodyOnly:
		writeBody(r.Body)
		return
	case a.json:
		whole := viewRefused(r)
		whole.Header = r.Header
		whole.Body = string(r.Body)
		write(jsonLine(whole))
		return
	}
	signed := "no, not by the current secret; what follows is a stranger's word"
	if r.Verified {
		signed = "yes, by the current secret"
	}
	fields := [][2]string{
		{"Vendor", r.Vendor}, {"Id", r.ID}, {"Arrived", localTime(r.At())}, {"Result", r.Result},
		{"Signed", signed}, {"Event", r.Claimed.ID}, {"Type", r.Claimed.Type},
	}
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		fields = append(fields, [2]string{"Header", name + ": " + strings.Join(r.Header[name], ",")})
	}
	printFields(append(fields, [2]string{"Body", fmt.Sprintf("%d bytes", len(r.Body))}))
	printIndented(r.Payload)
	warnOfTests([]refused.Request{r})
}
