// Package testkit is what the tests share: an account to look into, a network
// to break, and the template as data.
package testkit

import (
	"context"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/resend"
	"github.com/calhook/calhook/pkg/dedupe"
	"github.com/calhook/calhook/pkg/message"
)

// An Account reaches resources that have the stand-in's names, through the real SDK.
type Account struct {
	Endpoint string
	Ledger   dedupe.Ledger
	Bucket   bucket.Bucket
	SQS      *sqs.Client
	Secrets  *secretsmanager.Client
}

// Open makes the clients.
func Open(sdk aws.Config) Account {
	return Account{
		Endpoint: aws.ToString(sdk.BaseEndpoint),
		Ledger:   dedupe.Ledger{Client: dynamodb.NewFromConfig(sdk), Table: standin.Table},
		Bucket:   bucket.Open(sdk, standin.Bucket),
		SQS:      sqs.NewFromConfig(sdk),
		Secrets:  secretsmanager.NewFromConfig(sdk),
	}
}

// Must panics on an error from setting up or looking in, on any goroutine.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// QueueURL is a vendor's queue.
func (a Account) QueueURL(vendor string) string { return standin.QueueURL(a.Endpoint, vendor) }

// Sender puts stored events on a vendor's queue.
func (a Account) Sender(vendor string) resend.Sender {
	return resend.Sender{Ledger: a.Ledger, Bucket: a.Bucket, SQS: a.SQS, QueueURL: a.QueueURL(vendor)}
}

// Drain receives and deletes everything in a vendor's queue.
func (a Account) Drain(vendor string) (messages []message.Message) {
	ctx, url := context.Background(), a.QueueURL(vendor)
	for {
		out := Must(a.SQS.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
			QueueUrl: &url, MaxNumberOfMessages: 10, MessageAttributeNames: []string{"All"},
		}))
		if len(out.Messages) == 0 {
			return messages
		}
		for _, m := range out.Messages {
			messages = append(messages, Must(message.Reader{S3: a.Bucket.Client}.FromSQS(ctx, m)))
			Must(a.SQS.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: &url, ReceiptHandle: m.ReceiptHandle}))
		}
	}
}

// Record returns an event's record, or the zero record.
func (a Account) Record(vendor, id string) dedupe.Record {
	return append(Must(a.Ledger.Get(context.Background(), []dedupe.Key{{Vendor: vendor, ID: id}}, true)), dedupe.Record{})[0]
}

// Store writes a record in the state that it has. Unless it says, it never expires.
func (a Account) Store(r dedupe.Record) {
	if r.ExpiresAt.IsZero() {
		r.ExpiresAt = time.Unix(1<<33, 0)
	}
	Must(a.Ledger.Claim(context.Background(), r))
	if r.State == dedupe.Queued {
		Must(0, a.Ledger.Confirm(context.Background(), r.Key))
	}
}

// PutSecret stores a value exactly as given.
func (a Account) PutSecret(id, value string) {
	Must(a.Secrets.PutSecretValue(context.Background(), &secretsmanager.PutSecretValueInput{SecretId: &id, SecretString: &value}))
}

// CreateSecret makes an empty secret, as the stack does.
func (a Account) CreateSecret(id string) {
	Must(a.Secrets.CreateSecret(context.Background(), &secretsmanager.CreateSecretInput{Name: &id}))
}
