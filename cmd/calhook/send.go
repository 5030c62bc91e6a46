package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/local/dev"
	"github.com/calhook/calhook/internal/ops/deliver"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/secrets"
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
sent only Calberry test events, which are never queued, unless you pass
--queue-real-event.`,
		Example: `  calhook send calberry
  calhook send calspark job.json --id ev_1 --attempt 2
  calhook send calberry --clock-offset -6m
  calhook send calberry --stack calhook`,
		Args: cobra.RangeArgs(1, 2),
	}
	flags.register(cmd.Flags())
	cmd.Flags().StringVar(&flags.url, "url", "", "the endpoint's `URL`; with no path, the vendor's is added")
	cmd.Flags().BoolVar(&flags.real, "queue-real-event", false, "let a deployed stack queue this as a real event")
	return forVendor(cmd, func(ctx context.Context, v vendors.Vendor, args []string) error { return a.send(ctx, v, flags, args) })
}

func (a *app) send(ctx context.Context, v vendors.Vendor, flags sendFlags, args []string) error {
	d, err := flags.delivery(v, args)
	if err != nil {
		return err
	}
	endpoint, deployed, err := a.destination(ctx, v, strings.TrimSpace(flags.url), &d)
	if err != nil {
		return err
	}
	guarded := deployed && !flags.real
	d.Test = d.Test || guarded
	request := v.Request(d)
	if guarded && !v.IsTest(request) {
		return &failure{exitUsage, fmt.Errorf("not sent: %s would queue this as a real event", endpoint),
			"pass --queue-real-event if its consumers should act on it"}
	}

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
	if a.target == (stack.Options{}) && endpoint == "" {
		a.target.Local = dev.AWSListen
	}
	if a.target != (stack.Options{}) {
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
	} else if d.Secrets == nil {
		d.Secrets = []string{secrets.Example}
	}

	u, err := url.Parse(endpoint)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return "", false, usagef("%q is not a URL that starts with http:// or https://", endpoint)
	}
	if u.Path == "" || u.Path == "/" {
		u.Path = v.Path()
	}
	loopback := strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback()
	return u.String(), deployed || !loopback, nil
}
