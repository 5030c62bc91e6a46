package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/forwarder"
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
			"it never arrived, was refused, was a test event or has expired; see: calhook refused list"}
	}
	r := records[0]
	var delivery forwarder.Status
	if v.Spec.Forward && !bodyOnly {
		delivery, err = forwarder.ReadStatus(ctx, s.Ledger, r.Key)
		if err != nil {
			return remote(err)
		}
	}
	body, err := s.Bucket.Body(ctx, r)
	switch {
	case err != nil && !bucket.IsLost(err):
		return remote(err)
	case bodyOnly && errors.Is(err, dedupe.ErrNoBody):
		return &failure{exitNo, err, noBodyHint}
	case errors.Is(err, dedupe.ErrDamaged), bodyOnly && err != nil:
		return &failure{exitNo, err, ""}
	case bodyOnly:
		writeBody(body)
	case a.json:
		whole := view(r)
		whole.Body = string(body)
		whole.Delivery = delivery
		write(jsonLine(whole))
	default:
		describe(v, r, delivery, body)
	}
	return nil
}

func describe(v vendors.Vendor, r dedupe.Record, delivery forwarder.Status, body []byte) {
	state, size := string(r.State), "not kept"
	if r.State == dedupe.Pending {
		state += " (not known to be queued; the sweeper finishes it within two minutes)"
	}
	if body != nil {
		size = fmt.Sprintf("%d bytes (--body prints them exactly)", len(body))
	}
	printFields([][2]string{
		{"Vendor", r.Vendor}, {"Id", r.ID}, {"Type", r.Type}, {"State", state},
		{"Received", localTime(r.ReceivedAt)}, {"Expires", localTime(r.ExpiresAt)}, {"Body", size},
	})
	if v.Spec.Forward {
		printFields(deliveryFields(v, delivery))
	}
	if body != nil {
		printIndented(body)
	}
}

func deliveryFields(v vendors.Vendor, d forwarder.Status) [][2]string {
	if d.State == "" {
		return [][2]string{{"Delivery", "no attempt is on record"}}
	}
	state := string(d.State)
	if d.ReplayID != "" {
		state += " as the replay " + d.ReplayID
	}
	switch d.State {
	case forwarder.Waiting:
		state += " until " + localTime(d.Next)
	case forwarder.Dead:
		state += " after its last attempt; to try again: calhook dead-letters redrive " + v.Name
	}
	return [][2]string{
		{"Delivery", state},
		{"Attempts", fmt.Sprintf("%d, the last at %s", d.Attempts, localTime(d.At))},
		{"Answer", cmp.Or(d.Problem, fmt.Sprint("the app answered ", d.Code))},
	}
}
