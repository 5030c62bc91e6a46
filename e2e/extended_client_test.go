//go:build makers

package e2e

import (
	"bytes"
	"os/exec"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/testkit/lambdarun"
	"github.com/calhook/calhook/internal/vendors"
)

// These are the two names that the manual's snippet leaves to its reader.
const snippetNames = `
import sys
queue_url = sys.argv[1]
def handle(body): sys.stdout.buffer.write(body.encode())
`

func TestMakersExtendedClientReadsTheWholeBody(t *testing.T) {
	v := vendors.CalSpark
	endpoint := serve(t, standin.New(v)).URL
	account := testkit.Open(stack.LocalSDK(endpoint))
	f := start(t, command(v, endpoint))

	// The first is in its message, and the others are behind a pointer.
	for id, size := range map[string]int{"400 KB": 400_000, "1 MiB": 1 << 20, "4 MiB": 4 << 20} {
		body := []byte(awkwardBody(id))
		body = append(body, bytes.Repeat([]byte(" "), size-len(body))...)
		delivery := vendors.Delivery{Event: vendors.Event{ID: id}, Body: body, At: time.Now(), Secrets: []string{v.ExampleSecret()}}
		expect(t, f, testkit.Sign(v, delivery).Encode(v.Path(), time.Now(), false), accepted)

		python := exec.Command("../.venv/makers/bin/python", "-c", snippetNames+snippet("consumers.md", "python"), account.QueueURL(v.Name))
		python.Env = append(lambdarun.Env("consumer", endpoint), "AWS_DEFAULT_REGION=us-east-1")
		got, err := output(python)
		testkit.Check(t, err)
		if !bytes.Equal(got, body) {
			t.Errorf("%s: it read %d bytes: %.200q", id, len(got), got)
		}
	}

	left := testkit.Must(account.SQS.GetQueueAttributes(t.Context(), &sqs.GetQueueAttributesInput{
		QueueUrl: new(account.QueueURL(v.Name)), AttributeNames: []types.QueueAttributeName{"All"},
	})).Attributes
	if left["ApproximateNumberOfMessages"] != "0" || left["ApproximateNumberOfMessagesNotVisible"] != "0" {
		t.Errorf("it did not delete every message: %v", left)
	}
}
