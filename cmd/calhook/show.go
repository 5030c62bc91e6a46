package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

const noBodyHint = "it was erased, or the stack had KeepBodies=false when it arrived"

func (a *app) showCommand() *cobra.Command {
	var bodyOnly bool
	cmd := &cobra.Command{
		Use:   "show [VENDOR] ID",
		Short: "Say whether an event arrived and reached your app, and show it",
		Example: `  calhook events show calberry ev_123
  calhook events show ev_123 --json | calhook send calspark - --from-json`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: completeVendor,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.show(cmd.Context(), args, bodyOnly) },
	}
	cmd.Flags().BoolVar(&bodyOnly, "body", false, "print only the body: its exact bytes, unless to a terminal")
	a.registerSource(cmd)
	return cmd
}

func (a *app) findEvent(ctx context.Context, args []string) (r dedupe.Record, err error) {
	last := len(args) - 1
	s, chosen, err := a.vendorsOf(ctx, args[:last])
	if err != nil {
		return r, err
	}
	ids, err := typedIDs(ctx, s.Ledger, chosen, args[last:])
	if err != nil {
		return r, err
	}
	records, err := s.Ledger.Get(ctx, chosen.Keys(ids...), true)
	_, notAVendor := s.Vendors.Find(args[last])
	switch {
	case err != nil:
		return r, remote(err)
	case len(records) == 1:
		return records[0], nil
	case len(records) > 1:
		return r, usagef("both %s and %s have an event with that id: name the vendor first", records[0].Vendor, records[1].Vendor)
	case last == 0 && notAVendor == nil:
		return r, usagef("give an event's id after the vendor")
	}
	return r, &failure{exitNo, fmt.Errorf("the event %q is not in the ledger", args[last]),
		"it never arrived, was a test event, has expired, or was refused; see: calhook refused list"}
}

func (a *app) show(ctx context.Context, args []string, bodyOnly bool) error {
	r, err := a.findEvent(ctx, args)
	if err != nil {
		return err
	}
	s := a.found
	v, err := s.Vendors.Find(r.Vendor)
	if err != nil {
		return err
	}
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
		if body != nil {
			whole.Body = string(body)
		}
		whole.Delivery = delivery
		write(jsonLine(whole))
	default:
		describe(v, r, delivery, body)
	}
	return nil
}

func describe(v vendors.Vendor, r dedupe.Record, delivery forwarder.Status, body []byte) {
	state, size := string(r.State), "not kept, or erased"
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
