package dev

import (
	"context"
	"log/slog"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/internal/local/poller"
	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/sweeper"
	"github.com/calhook/calhook/internal/vendors"
)

// startSweeper makes the first run itself, so that the stack is whole when Start returns.
func (s *Server) startSweeper(ctx context.Context, sdk aws.Config, list vendors.List, log *slog.Logger) {
	queues := map[string]string{}
	for _, v := range list {
		queues[v.Name] = standin.QueueURL(s.AWSURL, v.Name)
	}
	sweep := sweeper.New(sdk, standin.Table, standin.Bucket, queues, log)
	run := func() { _ = sweep.Run(context.WithoutCancel(ctx)) } // it logs why it failed
	run()
	s.work.Go(func() {
		for tick := time.Tick(sweeper.Every); ; run() {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
		}
	})
}

func (s *Server) startForwarder(ctx context.Context, sdk aws.Config, v vendors.Vendor, o Options) error {
	config, err := forwarder.LoadConfig(s.settings(v, o.Getenv))
	if err != nil {
		return err
	}
	config.Local = true
	if o.ForwardTo.URL != "" {
		err = forwarder.Store{Client: secretsmanager.NewFromConfig(sdk), ID: config.DestinationID}.Write(ctx, o.ForwardTo)
		if err != nil {
			return err
		}
	}
	p := poller.Poller{SQS: sqs.NewFromConfig(sdk), QueueURL: config.QueueURL, Handle: forwarder.New(config, sdk, o.Log).Handle}
	for range v.Spec.Concurrency() {
		s.work.Go(func() { p.Run(ctx) })
	}
	return nil
}

// forwardingAll is the list with every vendor set to forward.
func forwardingAll(list vendors.List) (all vendors.List) {
	for _, v := range list {
		v.Spec.Forward = true
		v.Spec.VisibilitySeconds, v.Spec.MaxReceives = 0, 0
		all = append(all, v)
	}
	return all
}
