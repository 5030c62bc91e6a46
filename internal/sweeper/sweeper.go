// Package sweeper finishes the records that a receiver left pending, so that no
// event depends on its vendor's retries.
package sweeper

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/logline"
	"github.com/calhook/calhook/internal/resend"
	"github.com/calhook/calhook/pkg/dedupe"
)

const (
	// Every is how often the sweeper runs, and how long a record is left to its receiver.
	Every = time.Minute

	// workTime and saveTime add up to less than the function's timeout.
	workTime = 45 * time.Second
	saveTime = 4 * time.Second
)

// A Sweeper looks after a stack's vendors.
type Sweeper struct {
	senders map[string]resend.Sender
	log     *slog.Logger
}

// New takes each vendor's queue URL by the vendor's name.
func New(sdk aws.Config, table, bucketName string, queues map[string]string, log *slog.Logger) *Sweeper {
	s := &Sweeper{senders: map[string]resend.Sender{}, log: log}
	sender := resend.Sender{
		Ledger: dedupe.Ledger{Client: dynamodb.NewFromConfig(sdk), Table: table},
		Bucket: bucket.Open(sdk, bucketName),
		SQS:    sqs.NewFromConfig(sdk),
	}
	for vendor, url := range queues {
		sender.QueueURL = url
		s.senders[vendor] = sender
	}
	return s
}

// Run sweeps once. Its error is what sets off the alarm, so it returns one if it
// is behind, or met a record that it could not finish. The log has the causes.
func (s *Sweeper) Run(ctx context.Context) error {
	var running sync.WaitGroup
	failures := make(chan error, len(s.senders))
	for vendor, sender := range s.senders {
		running.Go(func() {
			log := s.log.With("vendor", vendor)
			err := sweepVendor(ctx, vendor, sender, log)
			if err != nil {
				log.Error("the sweep is incomplete", "cause", logline.Cause(err))
				failures <- fmt.Errorf("the sweep of %s is incomplete", vendor)
			}
		})
	}
	running.Wait()
	close(failures)
	return <-failures
}

func sweepVendor(ctx context.Context, vendor string, sender resend.Sender, log *slog.Logger) error {
	work, stop := context.WithTimeout(ctx, workTime)
	defer stop()
	place, err := ReadPlace(work, sender.Ledger, vendor)
	if err != nil {
		return err
	}
	s := &sweep{vendor: vendor, sender: sender, log: log, place: place}
	err = s.run(work)

	saving, stop := context.WithTimeout(ctx, saveTime)
	defer stop()
	return errors.Join(s.place.save(saving, sender.Ledger, vendor), err)
}
