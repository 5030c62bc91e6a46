package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/ops/replay"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/resend"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

type replayFlags struct {
	filter filterFlags
	resume once
	consentFlags
}

func (a *app) replayCommand() *cobra.Command {
	var flags replayFlags
	cmd := &cobra.Command{
		Use:   "replay VENDOR [ID...]",
		Short: "Put stored events back on the queue",
		Long: `Put stored events back on the queue, by id or filter, marked with a replay_id.
A pending event is finished instead: sent as a first delivery, then confirmed.

Each event gets a line. A run that fails or is interrupted prints a token for
--resume, which sends only what is left, under the same replay_id.`,
		Example: `  calhook events replay calberry ev_123 ev_124
  calhook events replay calspark --since 2d --type job.completed --dry-run
  calhook events replay calberry --table OLD_TABLE --since 2d --yes`,
		Args: cobra.MinimumNArgs(1),
	}
	flags.filter.register(cmd)
	cmd.Flags().Var(&flags.resume, "resume", "carry on from the `token` that a stopped run printed, or the file it saved")
	flags.register(cmd)
	a.registerSource(cmd)
	return a.onVendor(cmd, func(ctx context.Context, s *stack.Stack, v vendors.Vendor, ids []string) error {
		plan, err := flags.plan(v, ids)
		if err != nil {
			return err
		}
		plan.IDs, err = typedIDs(ctx, s.Ledger, vendors.List{v}, plan.IDs)
		if err != nil {
			return err
		}
		if s.Of(v).Queue == "" {
			return &failure{exitUsage, fmt.Errorf("there is no queue for %s to replay into", v.Name), "deploy a stack with that vendor first"}
		}
		note("Target: %s.", s)
		r := replay.Replayer{Sender: s.Sender(v)}
		r.DryRun = flags.dryRun
		if plan.Range != nil && !flags.yes && !flags.dryRun && flags.resume == "" {
			if err := confirmReplay(ctx, r, plan); err != nil {
				return err
			}
		}
		return a.replay(ctx, r, plan)
	})
}

func (f replayFlags) plan(v vendors.Vendor, ids []string) (replay.Plan, error) {
	filtered := f.filter.given()
	if (len(ids) > 0 && filtered) || (f.resume != "" && (len(ids) > 0 || filtered)) {
		return replay.Plan{}, usagef("give only one of ids, filters and --resume")
	}
	if f.resume != "" {
		plan, err := replay.ParseToken(f.resume.String())
		if err != nil {
			return plan, usage(err)
		}
		if plan.Vendor != v.Name {
			return plan, usagef("the resume token is for %q", plan.Vendor)
		}
		return plan, nil
	}

	plan := replay.Plan{Vendor: v.Name, ReplayID: "rp_" + strings.ToLower(rand.Text()[:16]), IDs: ids}
	if len(ids) > 0 {
		return plan, nil
	}
	// An empty shell variable where the ids should be must not replay everything.
	if !filtered {
		return plan, usagef("give event ids, or a filter such as --since 2h")
	}
	q, err := f.filter.query()
	// A fixed end keeps the run from chasing new events.
	plan.Range = &replay.Range{Since: q.Since, Until: cmp.Or(q.Until, time.Now()), Types: q.Types, State: q.State}
	return plan, err
}

func confirmReplay(ctx context.Context, r replay.Replayer, plan replay.Plan) error {
	if !isTerminal(os.Stdin) {
		return errCannotAsk
	}
	stop := startProgress("Counting")
	n, err := r.Count(ctx, plan)
	stop()
	if err != nil || n == 0 {
		return remote(err)
	}
	return confirm("Put %d events on %s?", n, r.QueueURL)
}

func (a *app) replay(ctx context.Context, r replay.Replayer, plan replay.Plan) error {
	ctx, release := interruptible(ctx)
	defer release()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	outliveTerminal(stop)

	counts := map[resend.Result]int{}
	var trouble, lostOutput error
	stopProgress := startProgress("Replaying")
	left, err := r.Run(ctx, plan, func(outcomes []resend.Outcome) {
		for _, o := range outcomes {
			counts[o.Result]++
			trouble = cmp.Or(trouble, o.Err)
			err := tryWrite(a.outcomeLine(o, plan.ReplayID, r.DryRun))
			if err != nil {
				lostOutput = err
				stop(err)
			}
		}
		addProgress(len(outcomes))
	})
	stopProgress()

	summary := fmt.Sprintf("%d replayed, %d finished, %d skipped, %d failed",
		counts[resend.Replayed], counts[resend.Finished], counts[resend.Skipped], counts[resend.Failed])
	if r.DryRun {
		note("Dry run, nothing sent. It would be: %s.", summary)
	} else {
		note("Replay %s: %s.", plan.ReplayID, summary)
	}

	hint := ""
	if err != nil && !r.DryRun {
		hint = a.resumeHint(left)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return &failure{exitInterrupted, fmt.Errorf("interrupted: %w", context.Cause(ctx)), hint}
	case err != nil:
		return &failure{exitRemote, err, hint}
	case trouble != nil:
		if errors.Is(trouble, dedupe.ErrNoBody) {
			hint = noBodyHint
		}
		return &failure{exitNo, fmt.Errorf("not every event went through: %w", trouble), hint}
	case lostOutput != nil:
		return &failure{exitNo, fmt.Errorf("the run is complete, but not all of its lines were written: %w", lostOutput), ""}
	}
	return nil
}

// resumeHint saves what is left of a replay, and says how to send it.
func (a *app) resumeHint(left replay.Plan) string {
	token, file, err := left.Save()
	if err != nil {
		note("What is left could not be saved to a file: %v", err)
	} else {
		note("What is left is saved in %s", file)
	}
	same := "the same stack"
	if a.source.Table+a.source.Bucket != "" {
		same += ", with the same --table and --bucket"
	}
	return "to send the rest, on " + same + ": calhook events replay " + left.Vendor + " --resume " + token
}

func (a *app) outcomeLine(o resend.Outcome, replayID string, dryRun bool) []byte {
	line := struct {
		ID       string        `json:"event_id"`
		Result   resend.Result `json:"result"`
		ReplayID string        `json:"replay_id,omitzero"`
		DryRun   bool          `json:"dry_run,omitzero"`
		Error    string        `json:"error,omitzero"`
	}{ID: o.ID, Result: o.Result, DryRun: dryRun}
	prefix := ""
	if dryRun {
		prefix = "would be "
	} else if o.Result == resend.Replayed {
		line.ReplayID = replayID
	}
	if o.Err != nil {
		line.Error = o.Err.Error()
	}
	return a.stateLine(line, prefix+string(o.Result), len(prefix)+8, "%s  %s", o.ID, line.Error)
}
