package main

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/go-json-experiment/json"

	"github.com/calhook/calhook/internal/attr"
	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/receiver"
	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/sweeper"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

const (
	templatePath = "../template.yaml"

	itemOverhead = 100 // bytes that DynamoDB adds to each stored item and index entry
	logOverhead  = 26  // bytes that CloudWatch adds to each line

	// The template's access log format, filled in.
	accessLine = `AbCdEfGhIjKlMnO= 203.0.113.100 "POST /calberry" 200 25 200 -`
)

// A footprint is what one invocation uses, as measured.
type footprint struct {
	name  string
	usage usage
	times []float64
	calls float64
}

// measured shares out what a function's invocations used since the stand-in's earlier count.
func measured(function string, times []float64, logged int64, before, after standin.Usage) footprint {
	n := float64(len(times))
	f := footprint{times: times}
	for operation, calls := range after.Calls {
		f.calls += float64(calls-before.Calls[operation]) / n
	}
	f.usage = total(logLine(float64(logged)/n), usage{
		invocations: 1,
		lambdaTime:  gbSeconds(times, memoryOf(function)),
		writeUnits:  float64(after.WriteUnits-before.WriteUnits) / n,
		readUnits:   (after.ReadUnits - before.ReadUnits) / n,
		queueCalls:  float64(after.Calls["SendMessage"]-before.Calls["SendMessage"]) / n,
	})
	return f
}

func logLine(size float64) usage {
	if size == 0 {
		return nil
	}
	return usage{loggedGB: (size + logOverhead) / gb, logStoreGB: (size + logOverhead) / gb}
}

var apiRequest = total(usage{apiRequests: 1}, logLine(float64(len(accessLine))))

// stored is a month's storage of the items. Recovery bills the table, and not its index.
func stored(u standin.Usage, items, indexed int) usage {
	table := float64(u.TableBytes+items*itemOverhead) / gb
	return usage{tableGB: table + float64(u.IndexBytes+indexed*itemOverhead)/gb, recoveryGB: table}
}

func forwardingCalberry() vendors.Vendor {
	return testkit.Must(vendors.New(vendors.Spec{Name: vendors.Calberry.Name, Forward: true}))
}

func memoryOf(function string) int {
	template := testkit.TemplateFor(templatePath, vendors.List{forwardingCalberry(), vendors.CalSpark})
	check(template.At("Resources."+function).Value != nil, "the template has no %s", function)
	size := template.At("Resources." + function + ".Properties.MemorySize")
	if size.Value == nil {
		size = template.At("Globals.Function.MemorySize")
	}
	return testkit.Must(strconv.Atoi(size.String()))
}

// receiving counts pins as stored all month, though they go within days.
func receiving(name string, v vendors.Vendor, e event) footprint {
	n := sized(100, 20)
	s := startServices()
	defer s.close()
	p := calhook(v).start(s)
	p.accept(e)
	before := s.Usage()
	times := repeat(n, func() float64 { return p.accept(e) })
	p.Stop()
	after := s.Usage()
	f := measured(v.Resource("Function"), times, p.logged.Load()*int64(n)/int64(n+1), before, after)
	f.name = name
	f.usage = total(f.usage, apiRequest, stored(after, after.Calls["PutItem"], n+1).times(1/float64(n+1)))
	return f
}

// delivering takes the dearest case, in which each event is a batch of its own.
func delivering() footprint {
	n := sized(20, 4)
	r := newRelay(forwarders()[0], 1)
	r.start()
	before := r.services.Usage()
	for range n {
		r.enqueue(false)
		r.app.next()
		r.awaitEmpty()
	}
	r.close()
	after := r.services.Usage()
	var logged int64
	for _, p := range r.instances {
		logged += p.logged.Load()
	}
	f := measured("CalberryForwarderFunction", r.times, logged, before, after)
	f.name = "Forwarding one event"
	// The stand-in's other calls are this program's own.
	f.calls = float64(after.Calls["UpdateItem"]+2*after.Calls["DeleteMessageBatch"]) / float64(n)
	f.usage[queueCalls] = 2 // a receive and a delete
	f.usage = total(f.usage, stored(after, n, 0).times(1/float64(n)))
	return f
}

// refusing measures a forgery that is kept, one over the budget, and one with keeping off.
func refusing() (kept, overBudget, off footprint) {
	const n = 50
	payload := forgery.payload(vendors.Calberry)
	measure := func(t trial) footprint {
		time.Sleep(50 * time.Millisecond) // the log comes through a pipe
		before, logged := t.services.Usage(), t.logged.Load()
		times := repeat(n, func() float64 { return t.invoke(payload, "bad_signature") })
		time.Sleep(50 * time.Millisecond)
		f := measured("CalberryFunction", times, t.logged.Load()-logged, before, t.services.Usage())
		f.usage = total(f.usage, apiRequest)
		return f
	}
	c := calhook(vendors.Calberry)
	t := startTrial(c)
	defer t.close()
	kept = measure(t)
	sizes := keptSizes(t.account)
	check(len(sizes) == n, "%d of %d forgeries were kept", len(sizes), n)
	kept.usage[objectPuts] = 1
	kept.usage[objectGB] = mean(sizes) / gb * bucket.RefusedFor.Minutes() / monthMinutes
	t.spendBudget(payload)
	overBudget = measure(t)

	c.env = append(c.env, "KEEP_REFUSED=false")
	without := startTrial(c)
	defer without.close()
	off = measure(without)
	check(keptSizes(without.account) == nil, "a forgery was kept with keeping off")
	return kept, overBudget, off
}

// sweeping measures a run of a sweeper that has long been running, while Calberry sends
// that many events a month.
func sweeping(name string, list vendors.List, events float64) footprint {
	s := startServices()
	defer s.close()
	account := direct(s.Server)
	const history = 17 * time.Minute
	if events > 0 {
		step := time.Duration(monthMinutes / events * float64(time.Minute))
		fill(account, dedupe.Queued, time.Now().Add(-history), step, stretch{int(history / step), twoKB})
	}
	p := startSweeper(s, list)
	defer p.Stop()

	// A first run sweeps a span for each of the last minutes. The oldest is then about
	// to be due for its second look.
	const soon = 2 * time.Second
	due := time.Now().Add(soon)
	through := time.Now().Add(-sweeper.Every)
	var backlog []sweeper.Span
	for ago := 15 * time.Minute; ago >= 2*time.Minute; ago -= time.Minute {
		until := due.Add(-ago)
		backlog = append(backlog, sweeper.Span{Since: until.Add(-time.Minute).UnixMilli(), Until: until.UnixMilli()})
	}
	for _, v := range list {
		savePlace(account, v, sweeper.Place{Through: through, Backlog: backlog})
	}
	p.sweep()
	places := make([]sweeper.Place, len(list))
	for i, v := range list {
		places[i] = readPlace(account, v)
		places[i].Swept = slices.DeleteFunc(places[i].Swept, func(s sweeper.Span) bool { return s.Since >= through.UnixMilli() })
		check(len(places[i].Swept) == len(backlog), "the sweeper holds %d spans, want %d", len(places[i].Swept), len(backlog))
	}
	time.Sleep(time.Until(due))

	// Each measured run starts from there, with one new minute to sweep.
	runs := make([]usage, sized(9, 3))
	f := footprint{name: name}
	for n := range runs {
		for i, v := range list {
			places[i].Through = time.Now().Add(-2 * sweeper.Every)
			savePlace(account, v, places[i])
		}
		before, logged := s.Usage(), p.logged.Load()
		took := p.sweep()
		one := measured("SweeperFunction", []float64{took}, p.logged.Load()-logged, before, s.Usage())
		runs[n] = one.usage
		f.times = append(f.times, took)
		f.calls += one.calls / float64(len(runs))
		check(!slices.Contains(readPlace(account, list[0]).Swept, places[0].Swept[0]), "the sweeper took no second look")
	}
	f.usage = total(runs...).times(1 / float64(len(runs)))
	return f
}

func readPlace(a testkit.Account, v vendors.Vendor) sweeper.Place {
	return testkit.Must(sweeper.ReadPlace(context.Background(), a.Ledger, v.Name))
}

func savePlace(a testkit.Account, v vendors.Vendor, p sweeper.Place) {
	item := attr.Item{"pk": attr.Text("sweep#" + v.Name), "v": attr.Number(1), "place": attr.Text(string(testkit.Must(json.Marshal(p))))}
	testkit.Must(a.Ledger.Client.PutItem(context.Background(), &dynamodb.PutItemInput{TableName: &a.Ledger.Table, Item: item}))
}

// standing is what a stack of these vendors is billed for with no event, but its sweeper.
// Every custom metric counts as emitted in every hour.
func standing(list vendors.List) usage {
	template := testkit.TemplateFor(templatePath, list)
	filtered := map[string]bool{}
	for _, filter := range template.OfType("AWS::Logs::MetricFilter") {
		for _, metric := range filter.At("Properties.MetricTransformations").Items() {
			filtered[metric.At("MetricName").String()] = true
		}
	}
	u := usage{
		metricCount: float64(len(filtered) + len(list)*receiverMetrics()),
		secretCount: float64(len(template.OfType("AWS::SecretsManager::Secret"))),
		dashboards:  float64(len(template.OfType("AWS::CloudWatch::Dashboard"))),
	}
	for _, v := range list {
		if v.Spec.Forward {
			u[metricCount]++ // Undelivered
		}
	}
	for _, alarm := range template.OfType("AWS::CloudWatch::Alarm") {
		u[alarmCount] += float64(max(1, len(alarm.At("Properties.Metrics").Items())-1)) // all but the expression
	}
	return u
}

// receiverMetrics counts the names in the receiver's log, over every kind of answer.
func receiverMetrics() int {
	names := map[string]bool{}
	for _, result := range []answer.Result{
		answer.Accepted, answer.Duplicate, answer.Test, answer.MissingSignature, answer.MalformedSignature,
		answer.StaleTimestamp, answer.FutureTimestamp, answer.BadSignature, answer.InvalidEvent, answer.IDMismatch,
		answer.TooLarge, answer.SecretUnavailable, answer.StorageUnavailable,
	} {
		var log bytes.Buffer
		receiver.LogTo(&log, "function")(context.Background(), &receiver.Report{Answer: answer.Answer{Result: result}, Signed: true, Verified: true})
		var logged struct {
			AWS struct {
				CloudWatchMetrics []struct{ Metrics []struct{ Name string } }
			} `json:"_aws"`
		}
		testkit.Must(0, json.Unmarshal(log.Bytes(), &logged))
		for _, directive := range logged.AWS.CloudWatchMetrics {
			for _, metric := range directive.Metrics {
				names[metric.Name] = true
			}
		}
	}
	check(len(names) > 0, "the receiver's log has no metric")
	return len(names)
}
