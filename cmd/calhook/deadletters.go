package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/ahead"
	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/internal/ops/deadletters"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

type letterView struct {
	deadletters.Letter `json:",inline"`
	Problem            string `json:"last_error,omitzero"`
}

func (a *app) deadLettersListCommand() *cobra.Command {
	var limit limitFlag
	cmd := &cobra.Command{
		Use:   "list [VENDOR]",
		Short: "List the events that a consumer gave up on, oldest first",
		Long: `List the dead letters, oldest first, with the last error if the vendor forwards.
They stay where they are.`,
		Example:           `  calhook dead-letters list`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeVendor,
		RunE: func(cmd *cobra.Command, args []string) error {
			n, err := limit.get(cmd, true)
			if err != nil {
				return err
			}
			s, chosen, err := a.vendorsOf(cmd.Context(), args)
			if err != nil {
				return err
			}
			return a.listDeadLetters(cmd.Context(), s, chosen, n, nil)
		},
	}
	cmd.Flags().IntVarP((*int)(&limit), "limit", "n", 0, "show at most this `many` for each vendor (default: all)")
	return cmd
}

// listDeadLetters lists those of the named events, or else all.
func (a *app) listDeadLetters(ctx context.Context, s *stack.Stack, list vendors.List, limit int, ids []string) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	outliveTerminal(func(error) { stop() }) // so that every message is handed back
	defer startProgress("Reading")()
	t := a.table(column{heading: "AGE"}, column{heading: "VENDOR", optional: true}, column{heading: "TYPE", elastic: true, optional: true},
		column{heading: "ID"}, column{heading: "LAST ERROR", elastic: true})
	defer t.flush()
	for _, v := range list {
		letters, err := deadletters.Queue{Stack: s, Vendor: v}.List(ctx, limit)
		if err != nil {
			return stoppedOrRemote(ctx, err)
		}
		letters = slices.DeleteFunc(letters, func(l deadletters.Letter) bool { return ids != nil && !slices.Contains(ids, l.EventID) })
		withError := func(ctx context.Context, l deadletters.Letter) (letterView, error) {
			if !v.Spec.Forward {
				return letterView{Letter: l}, nil
			}
			status, err := forwarder.ReadStatus(ctx, s.Ledger, dedupe.Key{Vendor: v.Name, ID: l.EventID})
			return letterView{l, status.Problem}, err
		}
		for l, err := range ahead.Map(ctx, ahead.Each(letters), ahead.Limit[deadletters.Letter]{Items: 32}, withError) {
			if err != nil {
				return stoppedOrRemote(ctx, err)
			}
			addProgress(1)
			t.add(l, age(l.ReceivedAt), l.Vendor, l.EventType, l.EventID, l.Problem)
		}
	}
	if t.rows == 0 && !a.json {
		note("No dead letters.")
	}
	return nil
}

func age(since time.Time) string {
	switch d := time.Since(since); {
	case since.IsZero():
		return ""
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	}
}

func (a *app) redriveCommand() *cobra.Command {
	var consent consentFlags
	cmd := &cobra.Command{
		Use:   "redrive VENDOR [ID...]",
		Short: "Move dead letters back to the queue",
		Long: `Move a vendor's dead letters, or those of the named events, back to its queue.
They arrive as they first did, not as replays. It asks first.`,
		Example: `  calhook dead-letters redrive calberry
  calhook dead-letters redrive calspark ev_123 --yes`,
		Args: cobra.MinimumNArgs(1),
	}
	consent.register(cmd)
	return a.onVendor(cmd, func(ctx context.Context, s *stack.Stack, v vendors.Vendor, typed []string) error {
		ids, err := typedIDs(ctx, s.Ledger, vendors.List{v}, typed)
		if err != nil {
			return err
		}
		note("Target: %s.", s)
		if consent.dryRun {
			return a.listDeadLetters(ctx, s, vendors.List{v}, 0, ids)
		}
		q := deadletters.Queue{Stack: s, Vendor: v}
		if !consent.yes {
			err = confirmRedrive(ctx, q, ids)
			if err != nil {
				return err
			}
		}
		return a.redrive(ctx, q, ids)
	})
}

func confirmRedrive(ctx context.Context, q deadletters.Queue, ids []string) error {
	if ids != nil {
		return confirm("Move the dead letters of %s back to %s's queue?", count(len(ids), "event"), q.Vendor.Title)
	}
	n, err := q.Count(ctx)
	if err != nil {
		return remote(err)
	}
	return confirm("Move about %s back to %s's queue?", count(n, "dead letter"), q.Vendor.Title)
}

func (a *app) redrive(ctx context.Context, q deadletters.Queue, ids []string) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	outliveTerminal(func(error) { stop() })
	stopProgress := startProgress("Moving")
	moved, missing := 0, slices.Clone(ids)
	var trouble error
	err := q.Redrive(ctx, ids, func(l deadletters.Letter, err error) {
		addProgress(1)
		missing = slices.DeleteFunc(missing, func(id string) bool { return id == l.EventID })
		line := map[string]string{"event_id": l.EventID, "result": "redriven"}
		if err != nil {
			line["result"], line["error"] = "failed", err.Error()
			trouble = cmp.Or(trouble, err)
		} else {
			moved++
		}
		if tryWrite(a.stateLine(line, line["result"], 8, "%s  %s", l.EventID, line["error"])) != nil {
			stop()
		}
	})
	stopProgress()
	note("%s moved back.", count(moved, "dead letter"))
	err = errors.Join(err, trouble)
	if err != nil {
		return stoppedOrRemote(ctx, err)
	}
	if len(missing) > 0 {
		return &failure{exitNo, fmt.Errorf("not among the dead letters: %s", strings.Join(missing, ", ")), ""}
	}
	return nil
}
