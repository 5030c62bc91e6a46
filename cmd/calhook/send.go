package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/internal/local/dev"
	"github.com/calhook/calhook/internal/ops/deliver"
	"github.com/calhook/calhook/internal/vendors"
)

type sendFlags struct {
	deliveryFlags
	url  string
	real bool
}

func (a *app) sendCommand() *cobra.Command {
	var flags sendFlags
	cmd := &cobra.Command{
		Use:   "send VENDOR [FILE|-]",
		Short: "Sign and deliver a sample, or a file's exact bytes",
		Long: `Sign and deliver a sample, or a file's exact bytes, as the vendor would.

It goes to a running "calhook dev" unless --url, --stack or another flag that
picks a stack says otherwise. A deployed stack, or any URL off this machine, is
sent only test events, which are never queued, unless you pass
--queue-real-event. Calberry, GitHub and Slack have those.`,
		Example: `  calhook send calberry
  calhook send calspark job.json --id ev_1 --attempt 2
  calhook send calberry --clock-offset -6m
  calhook send calberry --stack calhook`,
		Args: cobra.RangeArgs(1, 2),
	}
	flags.register(cmd.Flags())
	cmd.Flags().StringVar(&flags.url, "url", "", "the endpoint's `URL`; with no path, the vendor's is added")
	cmd.Flags().BoolVar(&flags.real, "queue-real-event", false, "let a deployed stack queue this as a real event")
	cmd.ValidArgsFunction = completeVendor
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.send(cmd.Context(), flags, args) }
	return cmd
}

func (a *app) send(ctx context.Context, flags sendFlags, args []string) error {
	flags.url = strings.TrimSpace(flags.url)
	if !a.stackIsNamed() && flags.url == "" {
		a.target.Local = dev.AWSListen
	}
	v, err := a.anyVendor(ctx, args[0])
	if err != nil {
		return err
	}
	d, err := flags.delivery(v, args[1:])
	if err != nil {
		return err
	}
	endpoint, deployed, err := a.destination(ctx, v, flags.url, &d)
	if err != nil {
		return err
	}
	guarded := deployed && !flags.real
	d.Test = d.Test || guarded
	event := v.Preview(d)
	if guarded && !event.Test {
		return &failure{exitUsage, fmt.Errorf("not sent: %s would queue this as a real event", endpoint),
			"pass --queue-real-event if its consumers should act on it"}
	}

	request, err := sign(v, d)
	if err != nil {
		return err
	}
	d.ID = cmp.Or(event.ID, d.ID)
	reply, err := deliver.Post(ctx, endpoint, request)
	if err != nil {
		return &failure{exitRemote, err, "check the URL, and that calhook dev is running if it is local"}
	}
	a.print(struct {
		deliver.Reply
		EventID string `json:"event_id"`
		URL     string `json:"url"`
	}{reply, d.ID, endpoint}, "%d %s  %s  %s  %s", reply.Status, reply.Result, cmp.Or(d.ID, "-"), endpoint, reply.Detail)
	if !reply.OK() {
		return &failure{exitNo, errors.New("the delivery was not acknowledged"), ""}
	}
	return nil
}

// destination picks the URL, and gives d that endpoint's secret if it has none.
func (a *app) destination(ctx context.Context, v vendors.Vendor, endpoint string, d *vendors.Delivery) (_ string, deployed bool, _ error) {
	if a.stackIsNamed() {
		s, err := a.stack(ctx)
		if err != nil {
			return "", false, err
		}
		deployed = !s.Local
		if endpoint == "" {
			endpoint = s.Of(v).URL
			note("Target: %s.", s)
		}
		if d.Secrets == nil {
			current, err := storedSecret(ctx, s, v)
			if err != nil {
				return "", false, err
			}
			d.Secrets = []string{current.Key}
		}
	}

	u, err := url.Parse(endpoint)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return "", false, usagef("%q is not a URL that starts with http:// or https://", endpoint)
	}
	if u.Path == "" || u.Path == "/" {
		u.Path = v.Path()
	}
	return u.String(), deployed || !forwarder.IsLoopback(u.Hostname()), nil
}
