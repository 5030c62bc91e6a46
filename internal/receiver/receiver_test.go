package receiver_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/receiver"
	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

func TestToleranceIsInclusiveBothWays(t *testing.T) {
	eachVendor(t, func(r *rig) {
		untimed := slices.Contains([]string{"github", "shopify", "acme"}, r.vendor.Name)
		for seconds, want := range map[time.Duration]answer.Result{
			-301: answer.StaleTimestamp, -300: answer.Accepted, 300: answer.Accepted, 301: answer.FutureTimestamp,
		} {
			if untimed {
				want = answer.Accepted
			}
			d := vendors.Delivery{Event: vendors.Event{ID: seconds.String()}, At: time.Now().Add(seconds * time.Second), Secrets: []string{r.secret}}
			r.start().expect(testkit.Sign(r.vendor, d), want)
		}
		r.expectMessages(map[bool]int{false: 2, true: 4}[untimed])
	})
}

func TestExpiriesAreInSeconds(t *testing.T) {
	run(t, vendors.CalSpark, func(r *rig) {
		time.Sleep(time.Until(time.Unix(1791892800, 0)))
		r.configure("KEEP_REFUSED", "false")
		r.start().expect(r.request("ev", r.secret), answer.Accepted)
		got := map[string]string{}
		for _, it := range testkit.Must(r.Ledger.Client.Scan(r.t.Context(), &dynamodb.ScanInput{TableName: aws.String(standin.Table)})).Items {
			prefix, _, _ := strings.Cut(it["pk"].(*types.AttributeValueMemberS).Value, "#")
			got[prefix] = it["ttl"].(*types.AttributeValueMemberN).Value
		}
		if diff := cmp.Diff(map[string]string{"calspark": "1794484800", "pin": "1791893160"}, got); diff != "" {
			r.t.Error(diff)
		}
	})
}

func TestBodiesNotKept(t *testing.T) {
	eachVendor(t, func(r *rig) {
		r.config.KeepBodies = false
		r.start().expect(r.request("ev", r.secret), answer.Accepted)
		if record := r.Record(r.vendor.Name, "ev"); record.State != dedupe.Queued || record.Body != nil {
			r.t.Errorf("got %+v", record)
		}
		r.expectMessages(1)
	})
}

func TestUnreadablePayloads(t *testing.T) {
	eachVendor(t, func(r *rig) {
		for payload, want := range map[string]answer.Result{
			``:                                    answer.InvalidEvent,
			`[1]`:                                 answer.InvalidEvent,
			`{"body":"?","isBase64Encoded":true}`: answer.InvalidEvent,
			`null`:                                answer.MissingSignature,
			`{"headers":null,"body":null}`:        answer.MissingSignature,
			`{"body":"` + strings.Repeat("x", 6<<20) + `"}`: answer.TooLarge,
		} {
			p := r.start()
			if o := p.invoke(context.Background(), []byte(payload)); o.Result != want || p.Calls() != nil || p.lastLine()["_aws"] != nil {
				r.t.Errorf("%.40s: got %s, want %s with no call and no metric", payload, o.Result, want)
			}
		}
	})
}

func TestLargestEscapedBody(t *testing.T) {
	run(t, vendors.CalSpark, func(r *rig) {
		body := `{"a":"` + strings.Repeat("<", 358400-8) + `"}`
		request := testkit.Sign(r.vendor, vendors.Delivery{Event: vendors.Event{ID: "ev"}, Body: []byte(body), At: time.Now(), Secrets: []string{r.secret}})
		payload := strings.ReplaceAll(string(request.Encode("/", time.Now(), false)), "<", `\u003c`)
		if o := r.start().invoke(context.Background(), []byte(payload)); o.Result != answer.Accepted {
			r.t.Errorf("got %s", o.Result)
		}
	})
}

type panicking struct{}

func (panicking) Do(*http.Request) (*http.Response, error) { panic("a bug") }

func TestPanicIsNoLambdaError(t *testing.T) {
	run(t, vendors.Calberry, func(r *rig) {
		expectPlace := func(p *process, file string) {
			line := p.lastLine()
			if stack, _ := line["stack"].(string); line["level"] != "ERROR" || !strings.Contains(stack, file) {
				r.t.Errorf("the log does not name %s: %v", file, line)
			}
		}
		p := r.start()
		p.DropSecrets()
		p.expect(r.request("ev", r.secret), answer.StorageUnavailable)
		expectPlace(p, "pipeline.go")

		sdk := p.SDK()
		sdk.HTTPClient = panicking{}
		p.Receiver = receiver.New(r.vendor, r.config, sdk, receiver.LogTo(&p.log, ""))
		p.expect(r.request("ev", r.secret), answer.SecretUnavailable)
		expectPlace(p, "receiver_test.go")
	})
}

func TestLoadConfig(t *testing.T) {
	load := func(name, value string) (receiver.Config, error) {
		env := map[string]string{"TABLE_NAME": "t", "QUEUE_URL": "https://sqs.example/1/q.fifo", "SECRET_ID": "s", name: value}
		return receiver.LoadConfig(func(name string) string { return env[name] })
	}
	for _, bad := range [][2]string{
		{"TABLE_NAME", " "}, {"SECRET_ID", ""}, {"QUEUE_URL", ""}, {"QUEUE_URL", "q.fifo"}, {"QUEUE_URL", "https://sqs.example/1/standard"},
		{"TOLERANCE_SECONDS", "5m"}, {"TOLERANCE_SECONDS", "-1"}, {"RETENTION_DAYS", "7"}, {"KEEP_BODIES", "maybe"},
	} {
		if _, err := load(bad[0], bad[1]); err == nil || !strings.HasPrefix(err.Error(), bad[0]) {
			t.Errorf("%s=%q: got %v", bad[0], bad[1], err)
		}
	}
	got, err := load("KEEP_BODIES", " fAlse\r\n")
	want := receiver.Config{Table: "t", QueueURL: "https://sqs.example/1/q.fifo", SecretID: "s", Tolerance: 300 * time.Second, Retention: 30 * 24 * time.Hour}
	if err != nil || !cmp.Equal(got, want, cmpopts.EquateEmpty()) {
		t.Errorf("got %+v, %v", got, err)
	}
}
