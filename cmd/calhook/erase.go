package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/ops/erase"
	"github.com/calhook/calhook/internal/ops/stack"
)

type eraseFlags struct {
	filter rangeFlags
	match  matchFlag
	consentFlags
}

func (a *app) eraseCommand() *cobra.Command {
	var flags eraseFlags
	cmd := &cobra.Command{
		Use:   "erase [VENDOR] (ID... | --match TEXT)",
		Short: "Remove events' bodies, for a person who asks",
		Long: `Remove the bodies of events from the ledger and the bucket, and the refused
requests that match. Each event's id, type and time stay, so that it is still a
duplicate. Queues and backups are out of its reach.`,
		Example: `  calhook events erase --match jane@example.com --dry-run
  calhook events erase calberry ev_123 ev_124 --yes`,
		ValidArgsFunction: completeVendor,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.erase(cmd, flags, args) },
	}
	flags.filter.register(cmd)
	flags.match.register(cmd)
	flags.register(cmd)
	a.registerSource(cmd)
	return cmd
}

func (a *app) erase(cmd *cobra.Command, flags eraseFlags, args []string) error {
	ctx := cmd.Context()
	text, err := flags.match.text(cmd)
	if err != nil {
		return err
	}
	q, err := flags.filter.query()
	if err != nil {
		return err
	}
	s, chosen, typed, err := a.vendorsAndIDs(ctx, args)
	if err != nil {
		return err
	}
	if text.IsZero() == (len(typed) == 0) || (len(typed) > 0 && flags.filter.given()) {
		return usagef("give either event ids, or --match with any filters; the vendors are %s", strings.Join(s.Vendors.Names(), ", "))
	}
	ids, err := typedIDs(ctx, s.Ledger, chosen, typed)
	if err != nil {
		return err
	}
	note("Target: %s.", s)

	e := erase.Eraser{Ledger: s.Ledger, Bucket: s.Bucket, Vendors: chosen, Progress: addProgress}
	var plan erase.Plan
	stop := startProgress("Searching")
	if ids != nil {
		plan, err = e.ByID(ctx, ids)
	} else {
		plan, err = e.ByText(ctx, q, text)
	}
	stop()
	if err != nil {
		return remote(err)
	}
	noteNoBody(plan.NoBody, "to search")
	err = a.carryOut(ctx, s, e, plan, flags.consentFlags)
	if err != nil {
		return err
	}
	note("Out of reach: messages in the queues and dead-letter queues, for up to 28 days; the table's backups, for 35 days; " +
		"and whatever your app has stored.")
	return notAmong(plan, ids)
}

func (a *app) carryOut(ctx context.Context, s *stack.Stack, e erase.Eraser, plan erase.Plan, consent consentFlags) error {
	if plan.Targets == nil {
		note("Nothing matches.")
		return nil
	}
	if n := plan.Pending(); n > 0 {
		note("Careful: %d of these are pending, and once erased can reach the queue only if the vendor sends them again.", n)
	}
	if consent.dryRun || (!consent.yes && !a.json && isTerminal(os.Stdin)) {
		t := a.erasureTable()
		for _, target := range plan.Targets {
			addErasure(t, target, "found")
		}
		t.flush()
	}
	if consent.dryRun {
		note("Dry run: %d would be erased.", len(plan.Targets))
		return nil
	}
	if !consent.yes {
		err := confirm("Erase these %d from %s? It cannot be undone.", len(plan.Targets), s)
		if err != nil {
			return err
		}
	}

	defer startProgress("Erasing")()
	t := a.erasureTable()
	defer t.flush()
	for target, err := range e.Run(ctx, plan) {
		if err != nil {
			return &failure{exitRemote, err, "run the same command again, for the rest"}
		}
		addProgress(1)
		addErasure(t, target, "erased")
	}
	return nil
}

func (a *app) erasureTable() *table {
	return a.table(column{heading: "RESULT", state: true}, column{heading: "RECEIVED"}, column{heading: "VENDOR", optional: true},
		column{heading: "TYPE", elastic: true, optional: true}, column{heading: "ID"})
}

func addErasure(t *table, target erase.Target, result string) {
	id := target.ID
	if target.Refused.ID != "" {
		id = target.Refused.ID + " (refused)"
	}
	t.add(struct {
		Vendor    string `json:"vendor"`
		ID        string `json:"event_id,omitzero"`
		RefusedID string `json:"refused_id,omitzero"`
		Result    string `json:"result"`
	}{target.Vendor, target.ID, target.Refused.ID, result}, result, rowTime(target.ReceivedAt), target.Vendor, target.Type, id)
}

func notAmong(plan erase.Plan, ids []string) error {
	missing := slices.DeleteFunc(ids, func(id string) bool {
		return slices.ContainsFunc(plan.Targets, func(t erase.Target) bool { return t.ID == id || t.Refused.ID == id })
	})
	if len(missing) > 0 {
		return &failure{exitNo, errors.New("not found: " + strings.Join(missing, ", ")), ""}
	}
	return nil
}
