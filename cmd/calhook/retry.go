package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/ops/refused"
	"github.com/calhook/calhook/internal/ops/refused/retry"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/receiver"
	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/vendors"
)

func (a *app) refusedRetryCommand() *cobra.Command {
	var filter refusedFilterFlags
	var consent consentFlags
	cmd := &cobra.Command{
		Use:   "retry VENDOR [ID...]",
		Short: "Admit refused requests that the current secret verifies",
		Long: `Take refused requests through the receiver again, against the current secret
only. What is accepted, or is a duplicate, leaves the list.

With no ids it takes all that match the filters, shows them, and asks. An
id_mismatch may be a captured request, so it is retried only by its id.`,
		Example: `  calhook refused retry calberry --dry-run
  calhook refused retry calberry --since 2h --yes
  calhook refused retry calspark rf_yt9r2k1qw4hx7ma`,
		Args: cobra.MinimumNArgs(1),
	}
	filter.register(cmd)
	consent.register(cmd)
	return a.onVendor(cmd, func(ctx context.Context, s *stack.Stack, v vendors.Vendor, ids []string) error {
		r, err := newRetrier(ctx, s, v)
		if err != nil {
			return err
		}
		note("Target: %s.", s)
		requests, err := chooseRetries(ctx, r, filter, ids)
		if err != nil || requests == nil {
			return err
		}
		doubtful := slices.ContainsFunc(requests, func(q refused.Request) bool { return q.MayBeTest })
		switch {
		case consent.dryRun:
			return a.previewRetries(requests)
		case consent.yes:
			warnOfTests(requests)
		case len(ids) == 0 || (doubtful && isTerminal(os.Stdin)):
			printBriefs(requests)
			err = confirm("Admit %s to %s's queue?", count(len(requests), "request"), v.Title)
		}
		if err != nil {
			return err
		}
		return a.retry(ctx, r, requests)
	})
}

func newRetrier(ctx context.Context, s *stack.Stack, v vendors.Vendor) (retry.Retrier, error) {
	_, err := storedSecret(ctx, s, v)
	if err != nil {
		return retry.Retrier{}, err
	}
	shelf, err := openShelf(ctx, s, vendors.List{v})
	if err != nil {
		return retry.Retrier{}, err
	}
	config, err := receiver.LoadConfig(s.Settings(v))
	if err != nil {
		return retry.Retrier{}, remote(err)
	}
	return retry.Retrier{Vendor: v, Shelf: shelf, Receiver: receiver.New(v, config, s.SDK, nil)}, nil
}

func chooseRetries(ctx context.Context, r retry.Retrier, flags refusedFilterFlags, ids []string) ([]refused.Request, error) {
	if len(ids) > 0 {
		return namedRetries(ctx, r, flags, ids)
	}
	filter, err := flags.filter()
	if err != nil {
		return nil, err
	}
	stop := startProgress("Checking signatures")
	found, err := r.Select(ctx, filter)
	stop()
	if err != nil {
		return nil, remote(err)
	}
	if found.Unverified > 0 {
		note("Left out: %d that the current secret did not sign.", found.Unverified)
	}
	if found.Mismatched > 0 {
		note("Left out: %d with an id_mismatch, which may be captures. Each is retried only by its id: calhook refused list %s --result id_mismatch",
			found.Mismatched, r.Vendor.Name)
	}
	switch {
	case found.Requests != nil:
		return found.Requests, nil
	case found.Unverified+found.Mismatched > 0:
		return nil, &failure{exitNo, errors.New("nothing was admitted"), ""}
	}
	note("No refused requests match.")
	return nil, nil
}

func namedRetries(ctx context.Context, r retry.Retrier, flags refusedFilterFlags, ids []string) ([]refused.Request, error) {
	if flags.given() {
		return nil, usagef("give ids or filters, not both")
	}
	var refs []bucket.Ref
	for _, id := range ids {
		ref, err := bucket.ParseRef(r.Vendor.Name, id)
		if err != nil {
			return nil, &failure{exitUsage, err, "calhook refused list gives the ids"}
		}
		refs = append(refs, ref)
	}
	requests, err := r.Name(ctx, refs)
	return requests, notKept(err)
}

type retryView struct {
	refusedView `json:",inline"`
	Outcome     answer.Result `json:"outcome,omitzero"`
	Detail      string        `json:"detail,omitzero"`
	DryRun      bool          `json:"dry_run,omitzero"`
}

func (a *app) previewRetries(requests []refused.Request) error {
	for _, q := range requests {
		if a.json {
			write(jsonLine(retryView{refusedView: viewRefused(q), DryRun: true}))
		} else {
			write([]byte(brief(q) + "\n"))
		}
	}
	warnOfTests(requests)
	note("Dry run: %s would be retried.", count(len(requests), "request"))
	return nil
}

func (a *app) retry(ctx context.Context, r retry.Retrier, requests []refused.Request) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	admitted := 0
	var trouble error
	for o := range r.Run(ctx, requests) {
		detail := ""
		if o.Admitted() {
			admitted++
		} else {
			detail = o.Answer.Detail
		}
		if o.Err != nil {
			detail = o.Err.Error()
			trouble = cmp.Or(trouble, o.Err)
		}
		a.printState(retryView{refusedView: viewRefused(o.Request), Outcome: o.Answer.Result, Detail: detail},
			string(o.Answer.Result), 9, "%s  %s  %s  %s", o.ID, cmp.Or(o.Claimed.Type, "-"), cmp.Or(o.Claimed.ID, "-"), detail)
	}
	note("%d of %s left the list.", admitted, count(len(requests), "request"))
	switch {
	case ctx.Err() != nil:
		return &failure{exitInterrupted, errors.New("interrupted"), "run it again for the rest"}
	case trouble != nil:
		return remote(trouble)
	case admitted < len(requests):
		return &failure{exitNo, fmt.Errorf("%d are still refused", len(requests)-admitted), "calhook verify " + r.Vendor.Name + " ID explains a signature"}
	}
	return nil
}
