package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

const noBodyHint = "the stack had KeepBodies=false when this event arrived"

func (a *app) showCommand() *cobra.Command {
	var bodyOnly bool
	cmd := &cobra.Command{
		Use:   "show VENDOR ID",
		Short: "Say whether an event arrived, and show it",
		Example: `  calhook events show calberry ev_123
  calhook events show calberry ev_123 --body | calhook send calberry -`,
		Args: cobra.ExactArgs(2),
	}
	cmd.Flags().BoolVar(&bodyOnly, "body", false, "print only the body: its exact bytes, unless to a terminal")
	return a.onVendor(cmd, func(ctx context.Context, s *stack.Stack, v vendors.Vendor, args []string) error {
		return a.show(ctx, s, v, args[0], bodyOnly)
	})
}

func (a *app) show(ctx context.Context, s *stack.Stack, v vendors.Vendor, id string, bodyOnly bool) error {
	ids, err := typedIDs(ctx, s.Ledger, v.Name, []string{id})
	if err != nil {
		return err
	}
	records, err := s.Ledger.Get(ctx, []dedupe.Key{{Vendor: v.Name, ID: ids[0]}}, true)
	if err != nil {
		return remote(err)
	}
	if len(records) == 0 {
		return &failure{exitNo, fmt.Errorf("%s event %q is not in the ledger", v.Title, id),
			"it never arrived, was refused, was a test event or has expired; the function's log has the refusals"}
	}
	r := records[0]
	body, err := r.Body.Bytes()
	kept := !errors.Is(err, dedupe.ErrNoBody)
	switch {
	case err != nil && kept:
		return &failure{exitNo, err, ""}
	case bodyOnly && !kept:
		return &failure{exitNo, err, noBodyHint}
	case bodyOnly && isTerminal(os.Stdout):
		write([]byte(escapeLines(string(body)) + "\n"))
	case bodyOnly:
		write(body)
	case a.json:
		whole := view(r)
		whole.Body = string(body)
		a.print(whole, "")
	default:
		a.describe(r, len(body), kept)
	}
	return nil
}

func (a *app) describe(r dedupe.Record, size int, kept bool) {
	state, body := string(r.State), "not kept"
	if r.State == dedupe.Pending {
		state += ` (not known to be queued; the vendor's retry or "calhook events replay" finishes it)`
	}
	if kept {
		body = fmt.Sprintf("%d bytes (--body prints them)", size)
	}
	for _, field := range [][2]string{
		{"Vendor", r.Vendor}, {"Id", r.ID}, {"Type", cmp.Or(r.Type, "unknown")}, {"State", state},
		{"Received", localTime(r.ReceivedAt)}, {"Expires", localTime(r.ExpiresAt)}, {"Body", body},
	} {
		a.print(nil, "%-9s %s", field[0], field[1])
	}
}
