package receiver_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

func TestLogLine(t *testing.T) {
	run(t, vendors.CalSpark, func(r *rig) {
		p, request := r.start(), r.request(`e"v`, r.secret)
		request.ID = "gw"
		request.Header.Set(r.vendor.AttemptHeader, "2")
		p.expect(request, answer.Accepted)
		var want map[string]any
		testkit.Check(r.t, json.Unmarshal([]byte(`{"level":"INFO","vendor":"calspark","result":"accepted","event_id":"e\"v","attempt":2,
			"ms":{"total":25,"verify":5,"pin":5,"claim":5,"send":5,"confirm":5},"gateway_id":"gw","Accepted":1,"SignatureFailed":0,"FunctionName":"a-function",
			"_aws":{"Timestamp":946684800000,"CloudWatchMetrics":[{"Namespace":"calhook","Dimensions":[["FunctionName"]],"Metrics":[{"Name":"Accepted"},{"Name":"SignatureFailed"}]}]}}`), &want))
		got := p.lastLine()
		want["time"] = got["time"]
		if diff := cmp.Diff(want, got); diff != "" {
			r.t.Error(diff)
		}
	})
}

func TestLogOmitsTheRequestThatAWSQuotes(t *testing.T) {
	run(t, vendors.Calberry, func(r *rig) {
		p := r.start()
		p.answerWith("PutItem", 400, `{"__type":"InvalidSignatureException","message":"No match.\n\nPOST\nx-amz-security-token:a-token"}`)
		p.expect(r.request("ev", r.secret), answer.StorageUnavailable)
		if log := p.log.String(); !strings.Contains(log, "InvalidSignatureException") || strings.Contains(log, "a-token") {
			r.t.Errorf("the log should name the error and hold no token: %s", log)
		}
	})
}

// provoke makes one request of each kind, and returns the metrics that each emitted.
func provoke(r *rig) (*process, map[string][]string) {
	r.config.SignatureHeaders = []string{"X-Acme-Signature"}
	p, emitted := r.start(), map[string][]string{}
	post := func(name string, request gateway.Request) {
		p.post(request)
		emitted[name] = nil
		line := testkit.Node{Value: p.lastLine()}
		for _, d := range line.At("_aws.CloudWatchMetrics").Items() {
			for _, m := range d.At("Metrics").Items() {
				if metric := m.At("Name").String(); line.At(metric).Value == 1.0 {
					emitted[name] = append(emitted[name], d.At("Namespace").String()+" "+metric+" "+d.At("Dimensions").String())
				}
			}
		}
	}
	post("accepted", r.request("ev", r.secret))
	post("unsigned", gateway.Request{Body: []byte("A sample")})
	post("forged", r.request("ev", "whsec_forged"))
	probe := r.request("ev", "whsec_forged")
	probe.Header.Set("User-Agent", answer.ProbeAgent)
	post("probe", probe)
	post("invalid", testkit.Sign(r.vendor, vendors.Delivery{Event: vendors.Event{ID: "x"}, Body: []byte(`{"A sample":]`), At: time.Now(), Secrets: []string{r.secret}}))
	large := r.request("ev", r.secret)
	large.Body = make([]byte, 5<<20)
	post("too large", large)
	post("too large, unsigned", gateway.Request{Body: large.Body})
	other := vendors.Stripe
	if r.vendor.Name == other.Name {
		other = testkit.Acme
	}
	post("another vendor's", testkit.Sign(other, vendors.Delivery{At: time.Now(), Secrets: []string{r.secret}}))
	return p, emitted
}

func own(name string) string { return "calhook " + name + " [[FunctionName]]" }

func TestMetrics(t *testing.T) {
	eachVendor(t, func(r *rig) {
		p, got := provoke(r)
		want := map[string][]string{
			"accepted": {own("Accepted")}, "unsigned": nil, "forged": {own("SignatureFailed")}, "probe": nil,
			"too large": {own("Invalid")}, "too large, unsigned": nil, "another vendor's": {own("Invalid")},
			"invalid": {own("Invalid")},
		}
		if diff := cmp.Diff(want, got); diff != "" {
			r.t.Error(diff)
		}
		if lines := strings.Count(p.log.String(), "\n"); lines != len(want) {
			r.t.Errorf("%d log lines for %d requests", lines, len(want))
		}
		if leak := regexp.MustCompile(`whsec_|A sample|[0-9a-f]{64}`).FindString(p.log.String()); leak != "" {
			r.t.Errorf("the log holds %q", leak)
		}
	})
}

func TestAlarmsAndGraphsNameRealMetrics(t *testing.T) {
	// AWS's own, from its documentation of HTTP APIs, Lambda and SQS.
	known := []string{
		"AWS/ApiGateway Count [[ApiId]]", "AWS/ApiGateway 4xx [[ApiId]]", "AWS/ApiGateway 5xx [[ApiId]]", "AWS/ApiGateway Latency [[ApiId]]",
		"AWS/Lambda Errors [[FunctionName]]", "AWS/Lambda Invocations [[FunctionName]]",
		"AWS/SQS ApproximateAgeOfOldestMessage [[QueueName]]", "AWS/SQS ApproximateNumberOfMessagesVisible [[QueueName]]",
	}
	run(t, vendors.Calberry, func(r *rig) {
		_, emitted := provoke(r)
		known = slices.Concat(append(slices.Collect(maps.Values(emitted)), known)...)
	})

	template, used := testkit.TemplateFor("../../template.yaml", testkit.Vendors), map[string]bool{}
	use := func(namespace, name, dimension testkit.Node) {
		used[strings.TrimPrefix(namespace.String(), "!Sub ")+" "+name.String()+" [["+dimension.String()+"]]"] = true
	}
	for name, alarm := range template.OfType("AWS::CloudWatch::Alarm") {
		if alarm.At("Properties.AlarmActions").String() != "[!Ref AlarmTopic]" {
			t.Errorf("%s tells nobody", name)
		}
		dimension := append(alarm.At("Properties.Dimensions").Items(), testkit.Node{})[0]
		use(alarm.At("Properties.Namespace"), alarm.At("Properties.MetricName"), dimension.At("Name"))
	}
	for _, filter := range template.OfType("AWS::Logs::MetricFilter") {
		m := filter.At("Properties.MetricTransformations").Items()[0]
		known = append(known, strings.TrimPrefix(m.At("MetricNamespace").String(), "!Sub ")+" "+m.At("MetricName").String()+" [[<nil>]]")
	}
	var dashboard testkit.Node
	body := strings.TrimPrefix(template.At("Resources.Dashboard.Properties.DashboardBody").String(), "!Sub ")
	testkit.Check(t, json.Unmarshal([]byte(body), &dashboard.Value))
	for _, widget := range dashboard.At("widgets").Items() {
		for _, row := range widget.At("properties.metrics").Items() {
			cells := append(row.Items(), testkit.Node{})
			use(cells[0], cells[1], cells[2])
		}
	}

	slices.Sort(known)
	if diff := cmp.Diff(slices.Compact(known), slices.Sorted(maps.Keys(used))); diff != "" {
		t.Errorf("-emitted +watched:\n%s", diff)
	}
}

// An hour's least value must be 1 only if signatures failed and nothing was accepted.
func TestOneBadSignatureOnAQuietNightIsAnAlarm(t *testing.T) {
	template := testkit.TemplateFor("../../template.yaml", testkit.Vendors)
	for _, v := range testkit.Vendors {
		alarm := template.At("Resources." + v.Resource("SignaturesAlarm.Properties"))
		got := fmt.Sprint(alarm.At("MetricName"), alarm.At("Statistic"), alarm.At("Period"), alarm.At("ComparisonOperator"), alarm.At("Threshold"))
		if got != "SignatureFailed Minimum 3600 GreaterThanOrEqualToThreshold 1" {
			t.Errorf("%s: %s", v.Name, got)
		}
	}
}
