package e2e

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/smithy-go"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
	"github.com/calhook/calhook/pkg/message"
)

const keyPrefix = "whsec_0123456789_"

// A probe observes one behaviour. It uses id for whatever it makes.
type probe struct {
	testkit.Account
	ctx context.Context
	id  string
}

// contract is what calhook assumes of AWS. Where moto is known to differ, its
// behaviour is asserted too, so that the list stays true.
var contract = []struct {
	name      string
	aws, moto string
	observe   func(probe) any
}{
	{"a claim fails only once queued", "[true true false]", "", func(p probe) any {
		claim := func() bool { return testkit.Must(p.Ledger.Claim(p.ctx, p.record(0))) }
		return []bool{claim(), claim(), p.Ledger.Confirm(p.ctx, p.record(0).Key) == nil && claim()}
	}},
	{"a confirmation needs a claim", "ConditionalCheckFailedException", "", func(p probe) any {
		return code(0, p.Ledger.Confirm(p.ctx, p.record(0).Key))
	}},
	{"a pin admits one id", "[true true false]", "", func(p probe) any {
		pin := func(n int) bool { return testkit.Must(p.Ledger.Pin(p.ctx, p.record(n).Key, []byte(p.id), time.Now())) }
		return []bool{pin(1), pin(1), pin(2)}
	}},
	{"an item is at most 400 KB", "ValidationException", "", func(p probe) any {
		r := p.record(0)
		r.Body = append(dedupe.Compress(nil), make([]byte, 401<<10)...)
		return code(p.Ledger.Claim(p.ctx, r))
	}},
	{"a reserved word needs an alias", "ValidationException", "", func(p probe) any {
		return code(p.Ledger.Client.PutItem(p.ctx, &dynamodb.PutItemInput{
			TableName: &p.Ledger.Table, ConditionExpression: new("attribute_not_exists(state)"),
			Item: map[string]types.AttributeValue{"pk": &types.AttributeValueMemberS{Value: p.id}},
		}))
	}},
	{"the index pages through a range, both ways", "[150 10 159 150 159 10 75 11 159]", "", func(p probe) any {
		for n := range 170 {
			p.Store(p.record(n))
		}
		var seen []any
		q := dedupe.Query{Vendors: []string{p.id}, Since: p.record(10).ReceivedAt, Until: p.record(160).ReceivedAt}
		for _, change := range []func(){func() {}, func() { q.NewestFirst = true }, func() { q.NewestFirst, q.Type = false, "type1" }} {
			change()
			var all []dedupe.Record
			for page, err := range p.Ledger.List(p.ctx, q) {
				all = append(all, testkit.Must(page, err)...)
			}
			seen = append(seen, len(all), all[0].ID, all[len(all)-1].ID)
		}
		return seen
	}},

	{"the index filters by several types", "[0 1 3 4]", "", func(p probe) any {
		for n := range 6 {
			r := p.record(n)
			r.Type = fmt.Sprint("type", n%3)
			p.Store(r)
		}
		var ids []string
		for page, err := range p.Ledger.List(p.ctx, dedupe.Query{Vendors: []string{p.id}, Type: "type0", Types: []string{"type1", "other"}}) {
			for _, r := range testkit.Must(page, err) {
				ids = append(ids, r.ID)
			}
		}
		return ids
	}},

	// What consumers' libraries assume.
	{"a message id is a UUID", "true", "", func(p probe) any {
		p.send("{}", nil)
		m := p.receive()[0]
		p.release(m)
		return regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`).MatchString(*m.MessageId)
	}},
	{"a message has the system attributes",
		"[AWSTraceHeader ApproximateFirstReceiveTimestamp ApproximateReceiveCount MessageDeduplicationId MessageGroupId SenderId SentTimestamp SequenceNumber]",
		"", func(p probe) any {
			p.send("{}", func(in *sqs.SendMessageInput) {
				in.MessageSystemAttributes = map[string]sqstypes.MessageSystemAttributeValue{
					"AWSTraceHeader": {DataType: new("String"), StringValue: new("Root=1-00000001-000000000000000000000001")},
				}
			})
			m := p.receive()[0]
			p.release(m)
			return slices.Sorted(maps.Keys(m.Attributes))
		}},
	{"a sequence number has 20 digits, and is new", "[20 true]", "", func(p probe) any {
		p.send("{}", nil)
		p.send("{}", func(in *sqs.SendMessageInput) { in.MessageDeduplicationId = new(p.id + "b") })
		both := p.receive()
		p.release(both...)
		first, second := both[0].Attributes["SequenceNumber"], both[1].Attributes["SequenceNumber"]
		return []any{len(first), first != second}
	}},
	{"a batch changes visibility, entry by entry", "[1 1 0 1]", "", func(p probe) any {
		p.send("{}", nil)
		m := p.receive()[0]
		out := p.hide(60, m.ReceiptHandle, new("nonsense"))
		hidden := len(p.receive())
		p.release(m)
		return []int{len(out.Successful), len(out.Failed), hidden, len(p.Drain("calberry"))}
	}},
	{"a batch's ids differ", "AWS.SimpleQueueService.BatchEntryIdsNotDistinct", "", func(p probe) any {
		entry := sqstypes.DeleteMessageBatchRequestEntry{Id: new("a"), ReceiptHandle: new("a/b")}
		return code(p.SQS.DeleteMessageBatch(p.ctx, &sqs.DeleteMessageBatchInput{
			QueueUrl: new(p.QueueURL("calberry")), Entries: []sqstypes.DeleteMessageBatchRequestEntry{entry, entry},
		}))
	}},
	{"a missing queue has its old code", "AWS.SimpleQueueService.NonExistentQueue", "", func(p probe) any {
		return code(p.SQS.GetQueueUrl(p.ctx, &sqs.GetQueueUrlInput{QueueName: new("missing.fifo")}))
	}},
	{"queues are listed by prefix", "[[calspark.fifo]]", "", func(p probe) any {
		return p.queues(&sqs.ListQueuesInput{QueueNamePrefix: new("calspark.")})
	}},
	{"queues are listed in pages", "[[calberry-dead.fifo calberry.fifo calspark-dead.fifo] [calspark.fifo]]", "[[calberry.fifo calspark.fifo]]", func(p probe) any {
		return p.queues(&sqs.ListQueuesInput{MaxResults: new(int32(3))}) // moto has only two
	}},
	{"a queue has SQS's defaults", "[0 0 0 false 10 10]", "", func(p probe) any {
		got := testkit.Must(p.SQS.GetQueueAttributes(p.ctx, &sqs.GetQueueAttributesInput{
			QueueUrl: new(p.QueueURL("calberry")), AttributeNames: []sqstypes.QueueAttributeName{"All"},
		})).Attributes
		seconds := regexp.MustCompile(`^\d+`)
		return []any{
			got["DelaySeconds"], got["ReceiveMessageWaitTimeSeconds"], got["ApproximateNumberOfMessagesDelayed"], got["ContentBasedDeduplication"],
			len(seconds.FindString(got["CreatedTimestamp"])), len(seconds.FindString(got["LastModifiedTimestamp"])),
		}
	}},
	{"an unknown queue attribute is refused", "InvalidAttributeName", "", func(p probe) any {
		return code(p.SQS.GetQueueAttributes(p.ctx, &sqs.GetQueueAttributesInput{
			QueueUrl: new(p.QueueURL("calberry")), AttributeNames: []sqstypes.QueueAttributeName{"Colour"},
		}))
	}},

	{"a repeated send is dropped", "1", "", func(p probe) any {
		p.send("{}", nil)
		p.send("{}", nil)
		return len(p.Drain("calberry"))
	}},
	{"the window survives deletion", "0", "1", func(p probe) any {
		p.send("{}", nil)
		p.Drain("calberry")
		p.send("{}", nil)
		return len(p.Drain("calberry"))
	}},
	{"U+FFFF is refused", "InvalidMessageContents", "ok", func(p probe) any { return p.send("\uFFFF", nil) }},
	{"a message is at most 1 MiB", "[ok InvalidParameterValue]", "", func(p probe) any {
		return []string{p.send(strings.Repeat("x", 1000<<10), nil), p.send(strings.Repeat("x", 1<<20+1), nil)}
	}},
	{"an empty attribute is refused", "InvalidParameterValue", "ok", func(p probe) any {
		return p.send("{}", func(in *sqs.SendMessageInput) {
			in.MessageAttributes["a"] = sqstypes.MessageAttributeValue{DataType: new("String"), StringValue: new("")}
		})
	}},
	{"a FIFO id has no space", "InvalidParameterValue", "ok", func(p probe) any {
		return p.send("{}", func(in *sqs.SendMessageInput) { in.MessageDeduplicationId = new("a b") })
	}},
	{"a message in flight holds back its group", "[1 0 2]", "", func(p probe) any {
		p.send("{}", nil)
		p.send("{}", func(in *sqs.SendMessageInput) { in.MessageDeduplicationId = new("second") })
		url := p.QueueURL("calberry")
		first := testkit.Must(p.SQS.ReceiveMessage(p.ctx, &sqs.ReceiveMessageInput{QueueUrl: &url})).Messages
		held := len(p.Drain("calberry"))
		testkit.Must(p.SQS.ChangeMessageVisibility(p.ctx, &sqs.ChangeMessageVisibilityInput{QueueUrl: &url, ReceiptHandle: first[0].ReceiptHandle}))
		return []int{len(first), held, len(p.Drain("calberry"))}
	}},

	{"a put answers with an ETag, and a get with the same bytes", `[true "\x00\xff\r\n"]`, "", func(p probe) any {
		tag := p.put("a", "\x00\xff\r\n").ETag
		return []any{tag != nil && *tag != "", strconv.Quote(p.get("a"))}
	}},
	{"a second put replaces an object", "second", "", func(p probe) any {
		p.put("a", "first")
		p.put("a", "second")
		return p.get("a")
	}},
	{"a deleted object is NoSuchKey, and can be deleted again", "[ok NoSuchKey ok]", "", func(p probe) any {
		p.put("a", "body")
		key := p.id + "/a"
		return []string{
			code(0, p.Bucket.Delete(p.ctx, key)),
			code(p.Bucket.Client.GetObject(p.ctx, &s3.GetObjectInput{Bucket: &p.Bucket.Name, Key: &key})),
			code(0, p.Bucket.Delete(p.ctx, key)),
		}
	}},
	{"objects are listed in byte order, in pages, with sizes", "[[10:2 9:1] [B:1 a:1] [a0:2]]", "", func(p probe) any {
		return p.list("")
	}},
	{"a listing starts after a key, whether it is there or not", "[[[B:1 a:1] [a0:2]] [[B:1 a:1] [a0:2]] [[]]]", "", func(p probe) any {
		return []any{p.list("9"), p.list("9~"), p.list("~")}
	}},

	{"an empty secret is not found", "the secret is not set", "", func(p probe) any {
		p.CreateSecret(p.id)
		return p.secret(secrets.Current).Unusable
	}},
	{"each put moves the current value to previous", "[ " + keyPrefix + "3 " + keyPrefix + "2 true]", "", func(p probe) any {
		p.CreateSecret(p.id)
		p.PutSecret(p.id, keyPrefix+"1")
		none := p.secret(secrets.Previous).Key
		p.PutSecret(p.id, keyPrefix+"2")
		p.PutSecret(p.id, keyPrefix+"3")
		current := p.secret(secrets.Current)
		return []any{none, current.Key, p.secret(secrets.Previous).Key, time.Since(current.Created).Abs() < time.Minute}
	}},
	{"the previous stage can go back to an older version", "[corrected " + keyPrefix + "1]", "", func(p probe) any {
		p.CreateSecret(p.id)
		p.PutSecret(p.id, keyPrefix+"1")
		p.PutSecret(p.id, "unusable")
		change := testkit.Must(secrets.Store{Client: p.Secrets, ID: p.id, Rule: secrets.Rule{PreviousFor: time.Hour}}.Set(p.ctx, keyPrefix+"2", false))
		return []any{change.Result, p.secret(secrets.Previous).Key}
	}},
	{"the previous stage can be removed", "[the secret is not set " + keyPrefix + "2]", "", func(p probe) any {
		p.CreateSecret(p.id)
		p.PutSecret(p.id, keyPrefix+"1")
		p.PutSecret(p.id, keyPrefix+"2")
		testkit.Must(p.Secrets.UpdateSecretVersionStage(p.ctx, &secretsmanager.UpdateSecretVersionStageInput{
			SecretId: &p.id, VersionStage: new(secrets.Previous), RemoveFromVersionId: new(p.secret(secrets.Previous).ID),
		}))
		return []any{p.secret(secrets.Previous).Unusable, p.secret(secrets.Current).Key}
	}},
}

func code[T any](_ T, err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorCode()
	}
	return testkit.Must("ok", err)
}

func (p probe) record(n int) dedupe.Record {
	return dedupe.Record{
		Key: dedupe.Key{Vendor: p.id, ID: fmt.Sprint(n)}, Type: fmt.Sprint("type", n%2),
		ReceivedAt: time.Unix(int64(1e9+n), 0), ExpiresAt: time.Unix(1<<33, 0),
	}
}

func (p probe) receive() []sqstypes.Message {
	return testkit.Must(p.SQS.ReceiveMessage(p.ctx, &sqs.ReceiveMessageInput{
		QueueUrl: new(p.QueueURL("calberry")), MaxNumberOfMessages: 10, MessageSystemAttributeNames: []sqstypes.MessageSystemAttributeName{"All"},
	})).Messages
}

func (p probe) hide(seconds int32, receipts ...*string) *sqs.ChangeMessageVisibilityBatchOutput {
	in := &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: new(p.QueueURL("calberry"))}
	for i, receipt := range receipts {
		in.Entries = append(in.Entries, sqstypes.ChangeMessageVisibilityBatchRequestEntry{Id: new(strconv.Itoa(i)), ReceiptHandle: receipt, VisibilityTimeout: seconds})
	}
	return testkit.Must(p.SQS.ChangeMessageVisibilityBatch(p.ctx, in))
}

// queues gives the names on each page.
func (p probe) queues(in *sqs.ListQueuesInput) (pages [][]string) {
	paginator := sqs.NewListQueuesPaginator(p.SQS, in)
	for paginator.HasMorePages() {
		var names []string
		for _, url := range testkit.Must(paginator.NextPage(p.ctx)).QueueUrls {
			names = append(names, path.Base(url))
		}
		pages = append(pages, names)
	}
	return pages
}

func (p probe) release(messages ...sqstypes.Message) {
	for _, m := range messages {
		testkit.Must(p.SQS.ChangeMessageVisibility(p.ctx, &sqs.ChangeMessageVisibilityInput{QueueUrl: new(p.QueueURL("calberry")), ReceiptHandle: m.ReceiptHandle}))
	}
}

func (p probe) send(body string, edit func(*sqs.SendMessageInput)) string {
	in := message.Message{Vendor: "calberry", EventID: p.id}.SendInput(p.QueueURL("calberry"))
	in.MessageBody = &body
	if edit != nil {
		edit(in)
	}
	return code(p.SQS.SendMessage(p.ctx, in))
}

func (p probe) put(name, body string) *s3.PutObjectOutput {
	in := &s3.PutObjectInput{Bucket: &p.Bucket.Name, Key: new(p.id + "/" + name), Body: strings.NewReader(body)}
	return testkit.Must(p.Bucket.Client.PutObject(p.ctx, in))
}

func (p probe) get(name string) string {
	return string(testkit.Must(p.Bucket.Get(p.ctx, p.id+"/"+name)))
}

// list stores five objects, and gives name:size for those on each page of two.
func (p probe) list(after string) (pages [][]string) {
	for _, name := range []string{"a0", "9", "a", "10", "B"} {
		p.put(name, name)
	}
	in := &s3.ListObjectsV2Input{Bucket: &p.Bucket.Name, Prefix: new(p.id + "/"), MaxKeys: new(int32(2))}
	if after != "" {
		in.StartAfter = new(p.id + "/" + after)
	}
	paginator := s3.NewListObjectsV2Paginator(p.Bucket.Client, in)
	// A server that lets StartAfter override the page's token would never end.
	for paginator.HasMorePages() && len(pages) < 5 {
		var names []string
		for _, object := range testkit.Must(paginator.NextPage(p.ctx)).Contents {
			names = append(names, fmt.Sprint(path.Base(*object.Key), ":", *object.Size))
		}
		pages = append(pages, names)
	}
	return pages
}

func (p probe) secret(stage string) secrets.Version {
	return testkit.Must(secrets.Store{Client: p.Secrets, ID: p.id}.Read(p.ctx, stage))
}

func runContract(t *testing.T, endpoint string, isMoto bool) {
	account := testkit.Open(stack.LocalSDK(endpoint))
	for i, c := range contract {
		t.Run(c.name, func(t *testing.T) {
			defer account.Drain("calberry")
			want := c.aws
			if isMoto && c.moto != "" {
				want = c.moto
			}
			if got := fmt.Sprint(c.observe(probe{account, t.Context(), fmt.Sprint("contract", i)})); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestContractOfTheStandIn(t *testing.T) {
	runContract(t, serve(t, standin.New(vendors.Default...)).URL, false)
}
