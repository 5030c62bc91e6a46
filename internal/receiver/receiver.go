// Package receiver is the one pipeline that every vendor's function runs.
package receiver

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/receiver/hedge"
	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

// answerTime is kept back from Lambda's deadline, which has no margin.
const answerTime = 200 * time.Millisecond

// A Receiver takes one vendor's webhooks. It is safe for concurrent use.
type Receiver struct {
	vendor  vendors.Vendor
	config  Config
	secrets *secrets.Cache
	ledger  dedupe.Ledger
	queue   *sqs.Client
	bucket  bucket.Bucket
	report  func(context.Context, *Report)

	ledgerPace, queuePace, bucketPace hedge.Pace
	keepBudget                        *budget

	coldStart atomic.Int64 // a time.Duration, charged to the first request
}

// New makes a receiver that calls report once for each request.
func New(v vendors.Vendor, c Config, sdk aws.Config, report func(context.Context, *Report)) *Receiver {
	// Package hedge repeats calls. The SDK's retries can sleep for seconds.
	sdk.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	store := secrets.Store{Client: secretsmanager.NewFromConfig(sdk), ID: c.SecretID, Rule: v.Secret}
	return &Receiver{
		vendor:  v,
		config:  c,
		secrets: secrets.NewCache(store),
		ledger:  dedupe.Ledger{Client: dynamodb.NewFromConfig(sdk), Table: c.Table},
		queue:   sqs.NewFromConfig(sdk),
		bucket:  bucket.Open(sdk, c.Bucket),
		report:  report,

		bucketPace: hedge.Pace{Least: 150 * time.Millisecond}, // S3 is slower than the others
		keepBudget: newBudget(),
	}
}

// Invoke is the Lambda handler. Its error is always nil: a Lambda error would
// reach the vendor as a bare 500.
func (r *Receiver) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	report := &Report{Vendor: r.vendor.Name, Started: time.Now()}
	ctx, cancel := context.WithDeadline(ctx, r.deadline(ctx))
	defer cancel()

	err := r.handle(ctx, payload, report)
	if err != nil {
		report.finish(r.vendor, answer.Answer{}, err)
	}
	report.Took = time.Since(report.Started)
	r.report(ctx, report)
	return gateway.Respond(report.Result.Status(), report.Answer), nil
}

// handle leaves the answer in the report, unless it fails before there is one.
func (r *Receiver) handle(ctx context.Context, payload []byte, report *Report) (err error) {
	defer hedge.Recover(&err)
	request, err := gateway.Decode(payload, r.config.MaxBody())
	report.describe(r.vendor, request, r.config.SignatureHeaders)
	if err != nil {
		report.UnverifiedID = r.claimedID(request)
		return err
	}

	// A step that hangs must leave time to keep the request.
	deadline, _ := ctx.Deadline()
	if r.config.KeepRefused {
		deadline = deadline.Add(-r.budget() / 8)
	}
	receiving, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	reply, err := r.receive(receiving, arrival{Request: request, at: report.Started, keys: r.secrets}, report)
	report.finish(r.vendor, reply, err)

	if !report.Verified {
		report.UnverifiedID = r.claimedID(request)
	}
	if r.config.KeepRefused && worthKeeping(report.Result, report) {
		report.KeptAs, report.NotKept = r.keep(ctx, request, report.Result, report)
	}
	return nil
}

// claimedID lets an operator find a refused event at the vendor.
func (r *Receiver) claimedID(request gateway.Request) string {
	if !r.vendor.Signs(request.Header) {
		return ""
	}
	claimed, _, _ := r.vendor.Read(request.Header, request.Body)
	return cmp.Or(claimed.ID, r.vendor.HeaderID(request.Header))
}

// budget has the answer out within four fifths of the vendor's deadline. The
// rest is for API Gateway and the network.
func (r *Receiver) budget() time.Duration { return r.vendor.Deadline*4/5 - 100*time.Millisecond }

func (r *Receiver) deadline(ctx context.Context) time.Time {
	deadline := time.Now().Add(r.budget() - time.Duration(r.coldStart.Swap(0)))
	limit, limited := ctx.Deadline()
	if limited && limit.Add(-answerTime).Before(deadline) {
		return limit.Add(-answerTime)
	}
	return deadline
}
