package message_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/google/go-cmp/cmp"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/testkit/lambdarun"
	"github.com/calhook/calhook/pkg/message"
)

// Version 1 as it is stored. Every later release must read this.
var (
	stored = map[string]string{
		"version": "1", "vendor": "calberry", "event_id": "ev_1", "event_type": "booking.created",
		"received_at": "2026-10-13T12:00:00.250Z", "replay_id": "rp_1",
	}
	decoded = message.Message{
		Vendor: "calberry", EventID: "ev_1", EventType: "booking.created",
		ReceivedAt: time.UnixMilli(1791892800250), ReplayID: "rp_1", Body: []byte(`{"a": 1}`),
	}
)

func record(id, group string, changes ...string) events.SQSMessage {
	r := events.SQSMessage{MessageId: id, Body: `{"a": 1}`, Attributes: map[string]string{"MessageGroupId": group}}
	r.MessageAttributes = map[string]events.SQSMessageAttribute{}
	for name, value := range stored {
		r.MessageAttributes[name] = events.SQSMessageAttribute{DataType: "String", StringValue: &value}
	}
	if changes != nil {
		r.MessageAttributes[changes[0]] = events.SQSMessageAttribute{DataType: "String", StringValue: &changes[1]}
	}
	return r
}

func TestStoredFormat(t *testing.T) {
	got, err := message.FromLambda(record("m", "g"))
	if diff := cmp.Diff(decoded, got); diff != "" || err != nil {
		t.Error(diff, err)
	}

	replay, written := decoded.SendInput("q"), map[string]string{}
	for name, a := range replay.MessageAttributes {
		written[name] = *a.StringValue
	}
	if diff := cmp.Diff(stored, written); diff != "" {
		t.Error(diff)
	}

	const hash = "2704afefcd49cbcad8b14d2e0c79ea0074554e7e57cdac215d96a41117b28fbd" // SHA-256 of "calberry#ev_1"
	first := message.Message{Vendor: "calberry", EventID: "ev_1"}.SendInput("q")
	if *first.MessageGroupId != hash || *first.MessageDeduplicationId != hash || len(first.MessageAttributes) != 4 {
		t.Errorf("a first delivery is %s, %s, %v", *first.MessageGroupId, *first.MessageDeduplicationId, first.MessageAttributes)
	}
	if *replay.MessageGroupId != hash || *replay.MessageDeduplicationId == hash {
		t.Error("a replay must share the event's group, but not be dropped as its repeat")
	}
}

func TestUndecodable(t *testing.T) {
	for _, c := range [][3]string{{"version", "", "MessageAttributeNames"}, {"version", "3", "upgrade"}, {"version", "2", "not a pointer"}, {"event_id", "", "event_id"}, {"received_at", "soon", "received_at"}} {
		if _, err := message.FromLambda(record("m", "g", c[0], c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s=%q: got %v", c[0], c[1], err)
		}
	}
}

func TestBatchFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var batch events.SQSEvent
		for _, id := range strings.Fields("a-ok a-fail a-held b-ok c-panic c-held d-undecodable d-held e-slow f-late") {
			r := record(id, id[:1], "event_id", id)
			if id == "d-undecodable" {
				r.MessageAttributes = nil
			}
			batch.Records = append(batch.Records, r)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		var handled []string
		response := message.HandleBatch(ctx, batch, func(ctx context.Context, m message.Message) error {
			handled = append(handled, m.EventID)
			switch m.EventID[2:] {
			case "fail":
				return errors.New("a failure")
			case "panic":
				panic("a bug")
			case "slow":
				<-ctx.Done()
			}
			return nil
		})
		got := fmt.Sprint(handled, response.BatchItemFailures, ctx.Err())
		if want := "[a-ok a-fail b-ok c-panic e-slow] [{a-fail} {a-held} {c-panic} {c-held} {d-undecodable} {d-held} {f-late}] <nil>"; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	})
}

// Version 2 as it is stored. Every later release must read this.
const pointer = `["software.amazon.payloadoffloading.PayloadS3Pointer",{"s3BucketName":"calhook","s3Key":"messages/k"}]`

func TestPointerFormat(t *testing.T) {
	in := decoded.PointerInput("q", "calhook", "messages/k")
	size := in.MessageAttributes["ExtendedPayloadSize"]
	if *in.MessageBody != pointer || *in.MessageAttributes["version"].StringValue != "2" || *size.DataType+*size.StringValue != "Number8" {
		t.Errorf("it is written as %s", *in.MessageBody)
	}

	// The package's own functions find S3 by the SDK's usual settings.
	server := httptest.NewServer(standin.New())
	defer server.Close()
	for _, setting := range lambdarun.Env("consumer", server.URL) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	r := record("m", "g", "version", "2")
	r.Body = pointer
	if got, err := message.FromLambda(r); err == nil || got.Body != nil {
		t.Errorf("with no object it gave %q, %v", got.Body, err)
	}
	testkit.Check(t, testkit.Open(stack.LocalSDK(server.URL)).Bucket.Put(t.Context(), "messages/k", decoded.Body))
	if diff := cmp.Diff(decoded, testkit.Must(message.FromLambda(r))); diff != "" {
		t.Error(diff)
	}
	r.MessageAttributes["ExtendedPayloadSize"] = events.SQSMessageAttribute{DataType: "Number", StringValue: new("9")}
	if got, err := message.FromLambda(r); err == nil {
		t.Errorf("a body that was cut short gave %q", got.Body)
	}
}
