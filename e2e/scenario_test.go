package e2e

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	gocmp "github.com/google/go-cmp/cmp"

	"github.com/calhook/calhook/internal/ops/deliver"
	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
	"github.com/calhook/calhook/pkg/message"
)

// A play is one scenario for one vendor, with an event id of its own.
type play struct {
	target
	t      *testing.T
	vendor vendors.Vendor
	vendors.Delivery
	base64 bool
}

func runScenarios(t *testing.T, stack target) {
	for _, v := range stack.vendors {
		for _, s := range scenarios {
			if s.only != "" && !slices.Contains(strings.Fields(s.only), cmp.Or(v.Spec.Preset, v.Name)) {
				continue
			}
			t.Run(v.Name+"/"+s.name, func(t *testing.T) {
				p := &play{target: stack, t: t, vendor: v}
				p.ID, p.Type, p.At, p.Secrets = rand.Text(), "a.type", time.Now(), []string{v.ExampleSecret()}
				p.setData("{}")
				s.run(p)
			})
		}
	}
}

// setData makes a body in the vendor's shape, whose last member is data.
func (p *play) setData(data string) {
	sample := p.vendor.Sample(p.Event, time.Unix(1791892800, 0))
	p.Body = fmt.Appendf(nil, `%s,"data":%s}`, sample[:len(sample)-1], data)
}

// padTo fills the body with text that barely compresses.
func (p *play) padTo(size int) {
	p.setData(`{"pad":""}`)
	var pad strings.Builder
	for pad.Len() < size {
		pad.WriteString(rand.Text())
	}
	p.setData(`{"pad":"` + pad.String()[:size-len(p.Body)] + `"}`)
}

// expect signs the delivery, lets edits tamper with it, and checks the outcome.
func (p *play) expect(want string, edits ...func(*gateway.Request)) {
	p.t.Helper()
	request := testkit.Sign(p.vendor, p.Delivery)
	for _, edit := range edits {
		edit(&request)
	}
	p.check(p.t, p.vendor, p.ID, request, want, func() deliver.Reply { return p.post(p.vendor, request, p.base64) })
}

// check compares the answer, the queue and the ledger with what the answer implies.
func (stack target) check(t *testing.T, v vendors.Vendor, id string, request gateway.Request, want string, post func() deliver.Reply) {
	t.Helper()
	items := stack.items(t)
	if reply := post(); said(reply) != want || reply.Detail == "" {
		t.Fatalf("got %s (%s), want %s", said(reply), reply.Detail, want)
	}
	messages := stack.Drain(v.Name)
	if want != "200 accepted" {
		// A duplicate may add its pin.
		if added := stack.items(t) - items; len(messages) > 0 || (added > 0 && (want != "200 duplicate" || !v.Pinned())) {
			t.Fatalf("%s queued %d messages and stored %d items", want, len(messages), added)
		}
		return
	}

	record := stack.Record(v.Name, id)
	stored, _ := stack.Bucket.Body(t.Context(), record)
	if record.State != dedupe.Queued || !bytes.Equal(stored, request.Body) || time.Since(record.ReceivedAt).Abs() > time.Minute {
		t.Errorf("the record is %q at %s, with the body %.200q", record.State, record.ReceivedAt, stored)
	}
	body := strings.NewReplacer("\xef\xbf\xbe", `\ufffe`, "\xef\xbf\xbf", `\uffff`).Replace(string(request.Body))
	if len(body) > 1<<20 { // it is in the bucket, which refuses no character
		body = string(request.Body)
	}
	sent := message.Message{Vendor: v.Name, EventID: id, EventType: record.Type, ReceivedAt: record.ReceivedAt, Body: []byte(body)}
	if diff := gocmp.Diff([]message.Message{sent}, messages, gocmp.Comparer(bytes.Equal)); diff != "" {
		t.Errorf("the queue, -want +got:\n%.2000s", diff)
	}
}

func (stack target) items(t *testing.T) (n int32) {
	pages := dynamodb.NewScanPaginator(stack.Ledger.Client, &dynamodb.ScanInput{TableName: &stack.Ledger.Table, ProjectionExpression: new("pk")})
	for pages.HasMorePages() {
		for _, item := range testkit.Must(pages.NextPage(t.Context())).Items {
			if !strings.HasPrefix(item["pk"].(*types.AttributeValueMemberS).Value, "sweep#") {
				n++
			}
		}
	}
	return n
}
