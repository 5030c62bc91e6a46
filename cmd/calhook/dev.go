package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/internal/local/dev"
	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/logline"
	"github.com/calhook/calhook/internal/ops/deliver"
	"github.com/calhook/calhook/internal/receiver"
	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/vendors"
)

func (a *app) devCommand() *cobra.Command {
	options := dev.Options{Getenv: os.Getenv, Report: printReport, Missed: a.printMiss, Log: slog.New(activityLog{})}
	var demo bool
	var forwardTo once
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Run the receivers on this machine, with no AWS account",
		Long: `Run the real functions against an in-memory stand-in for DynamoDB, SQS, S3 and
Secrets Manager. It never reaches AWS, and forgets everything when it stops.

It serves the vendors in ./calhook.toml, or else Calberry and CalSpark.
TOLERANCE_SECONDS, RETENTION_DAYS, KEEP_BODIES and KEEP_REFUSED apply.`,
		Example: `  calhook dev --demo
  calhook dev --forward-to http://127.0.0.1:8000/webhooks
  calhook dev --listen 127.0.0.1:8080 --aws-listen 127.0.0.1:4567`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.json {
				options.Report = receiver.LogTo(os.Stdout, "dev")
				options.Log = logline.New(os.Stdout)
			}
			var err error
			options.Vendors, err = localVendors()
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("forward-to") {
				options.ForwardTo, err = forwarder.Local(forwardTo.String())
				if err != nil {
					return usagef("--forward-to: %w", err)
				}
			}
			return runDev(cmd.Context(), options, demo)
		},
	}
	cmd.Flags().StringVar(&options.Listen, "listen", dev.Listen, "the API's `address`")
	cmd.Flags().StringVar(&options.AWSListen, "aws-listen", dev.AWSListen, "the stand-in's `address`")
	cmd.Flags().Var(&forwardTo, "forward-to", "deliver every vendor's events to your app at this `URL`")
	cmd.Flags().BoolVar(&demo, "demo", false, "start by delivering a forgery, a sample from each vendor, and a repeat")
	return cmd
}

func runDev(ctx context.Context, options dev.Options, demo bool) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	server, err := dev.Start(options)
	if busy, ok := errors.AsType[dev.ListenError](err); ok {
		return &failure{exitUsage, err, "stop what is using that port, perhaps another calhook dev, or choose another address with " + busy.Flag}
	} else if err != nil {
		return usage(err)
	}
	defer server.Close()

	for _, v := range options.Vendors {
		note("%-9s %s%s", v.Title, server.APIURL, v.Path())
		if v.ExampleSecret() != secrets.Example {
			note("          with the secret %s", v.ExampleSecret())
		}
	}
	note("Stand-in  %s", server.AWSURL)
	if server.BridgeErr != nil {
		note("Docker    containers cannot reach the stand-in: %v", server.BridgeErr)
	} else if server.BridgeURL != "" {
		note("Docker    %s, for local containers only", server.BridgeURL)
	}
	if options.ForwardTo.URL != "" {
		note("Your app  verifies with %s", options.ForwardTo.Secret)
	}
	note("Secret    %s\n", secrets.Example)
	if demo {
		if err := deliverSamples(ctx, server.APIURL, options.Vendors); err != nil {
			return &failure{exitRemote, err, ""}
		}
		note("")
	}

	first := options.Vendors[0].Name
	local := "--local"
	if addr := strings.TrimPrefix(server.AWSURL, "http://"); addr != dev.AWSListen {
		local += "=" + addr
	}
	note(`Try, in another terminal:
  %[1]s send %[6]s %[2]s
  %[1]s events list %[2]s
  aws sqs receive-message --no-sign-request --region %[3]s \
    --endpoint-url %[4]s --message-attribute-names All \
    --queue-url %[5]s

Listening. Ctrl-C stops it.`, os.Args[0], local, standin.Region, server.AWSURL, standin.QueueURL(server.AWSURL, first), first)
	<-ctx.Done()
	return nil
}

func deliverSamples(ctx context.Context, apiURL string, list vendors.List) error {
	type sample struct {
		vendor  vendors.Vendor
		id      string
		secrets []string
	}
	// The forgery comes first, or doctor would take it for a wrong secret.
	samples := []sample{{list[0], "ev_forged", []string{"whsec_guessed"}}}
	for i, v := range list {
		samples = append(samples, sample{v, fmt.Sprint("ev_demo_", i+1), nil})
	}
	repeat := samples[1]
	for _, s := range append(samples, repeat) {
		request, err := sign(s.vendor, vendors.Delivery{Event: vendors.Event{ID: s.id}, At: time.Now(), Secrets: s.secrets})
		if err != nil {
			return err
		}
		_, err = deliver.Post(ctx, apiURL+s.vendor.Path(), request)
		if err != nil {
			return err
		}
	}
	return nil
}
