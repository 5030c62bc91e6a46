package main

import (
	"cmp"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/internal/ops/follow"
	"github.com/calhook/calhook/pkg/dedupe"
)

func (a *app) listenCommand() *cobra.Command {
	var to once
	cmd := &cobra.Command{
		Use:   "listen [VENDOR] --forward-to URL",
		Short: "Send a copy of a stack's new events to an app on this machine",
		Long: `Follow a stack's ledger, and post a copy of each new event to your app, as the
forwarder would but signed with calhook dev's secret. It needs no tunnel, and
touches no queue.`,
		Example:           `  calhook listen calberry --forward-to http://127.0.0.1:8000/webhooks`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeVendor,
		RunE: func(cmd *cobra.Command, args []string) error {
			destination, err := forwarder.Local(to.String())
			if err != nil {
				return usagef("--forward-to: %w", err)
			}
			s, chosen, err := a.vendorsOf(cmd.Context(), args)
			if err != nil {
				return err
			}
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			var printing sync.Mutex
			l := follow.Listener{
				Follower: follow.Follower{Ledger: s.Ledger, Now: s.Now, Query: dedupe.Query{Vendors: chosen.Names(), Since: s.Now()}},
				Bucket:   s.Bucket,
				To:       destination,
				Report: func(r dedupe.Record, attempt int, reply forwarder.Reply) {
					printing.Lock()
					defer printing.Unlock()
					a.printCopy(r, attempt, reply)
				},
			}
			note("Copies are signed with %s\nListening to %s. Ctrl-C stops it.", destination.Secret, s)
			return remote(l.Run(ctx))
		},
	}
	cmd.Flags().Var(&to, "forward-to", "your app's `URL`")
	_ = cmd.MarkFlagRequired("forward-to") // the flag exists
	return cmd
}

func (a *app) printCopy(r dedupe.Record, attempt int, reply forwarder.Reply) {
	result := "delivered"
	if reply.Problem != "" && attempt < follow.Attempts {
		result = "waiting"
	} else if reply.Problem != "" {
		result = "failed"
	}
	a.printState(struct {
		Vendor  string `json:"vendor"`
		ID      string `json:"event_id"`
		Type    string `json:"event_type,omitzero"`
		Result  string `json:"result"`
		Attempt int    `json:"attempt"`
		Status  int    `json:"status,omitzero"`
		Error   string `json:"error,omitzero"`
	}{r.Vendor, r.ID, r.Type, result, attempt, reply.Status, reply.Problem},
		result, 9, "%s  %s  %s  %s  %s", time.Now().Format(time.TimeOnly), r.Vendor, cmp.Or(r.Type, "-"), r.ID, reply.Problem)
}
