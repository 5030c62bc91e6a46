package main

import (
	"fmt"
	"math"
	"strconv"

	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

// Dollars in us-east-1, with no free tier.
const (
	perRequest     = 1.00e-6 // HTTP API
	perInvocation  = 0.20e-6
	perGBSecond    = 0.0000166667 // x86_64
	perWriteUnit   = 0.625e-6
	perGBStored    = 0.25
	perGBRecovery  = 0.20 // point-in-time, of the table and not its index
	perQueueCall   = 0.50e-6
	perSecret      = 0.40
	perSecretRead  = 0.05e-4
	perGBLogged    = 0.50
	perGBLogStored = 0.03
	perMetric      = 0.30
	perAlarmMetric = 0.10
	perDashboard   = 3.00
)

const (
	gb           = 1 << 30
	itemOverhead = 100 // bytes that DynamoDB adds to each stored item and index entry
	logOverhead  = 26  // bytes that CloudWatch adds to each line

	// The template's access log format, filled in.
	accessLine = "AbCdEfGhIjKlMnO= 203.0.113.100 POST /calberry 200 25 -"

	ownMetrics   = 4  // for each vendor, if every one is emitted in every hour
	environments = 10 // kept warm all month, each reading its secret on schedule
)

// A footprint is what one event uses, as measured.
type footprint struct {
	name                                                     string
	writeUnits, queueCalls, tableBytes, indexBytes, logBytes float64
	items                                                    float64
	times                                                    []float64
}

func measureFootprint(name string, v vendors.Vendor, e event) footprint {
	const n = 300
	s := startServices()
	defer s.close()
	p := calhook(v).start(s)
	times := repeat(n, func() float64 { return p.accept(e) })
	p.Stop()
	u := s.Usage()
	each := func(total int) float64 { return float64(total) / n }
	// Pins are counted as stored all month, though they go within days.
	return footprint{
		name, each(u.WriteUnits), each(u.Calls["SendMessage"]), each(u.TableBytes), each(u.IndexBytes),
		each(int(p.logged.Load())), each(u.Calls["PutItem"]), times,
	}
}

func durationCost(events float64, times []float64, megabytes int) float64 {
	billed := 0.0
	for _, t := range times {
		billed += math.Ceil(t) / 1000
	}
	return events * billed / float64(len(times)) * float64(megabytes) / 1024 * perGBSecond
}

type charge struct {
	name    string
	dollars float64
}

// bill is a month's, once the ledger holds its 30 days.
func (f footprint) bill(events float64) []charge {
	template := testkit.ReadTemplate("../template.yaml")
	megabytes := testkit.Must(strconv.Atoi(template.At("Globals.Function.MemorySize").String()))
	alarmMetrics := 0
	for _, alarm := range template.OfType("AWS::CloudWatch::Alarm") {
		alarmMetrics += max(1, len(alarm.At("Properties.Metrics").Items())-1) // all but the expression
	}
	count := float64(len(vendors.Default))
	stored := events * (f.tableBytes + f.items*itemOverhead) / gb
	secretReads := min(events, environments*30*24*60/secrets.MaxAge.Minutes())
	charges := []charge{
		{"API Gateway", events * perRequest},
		{"Lambda", events*perInvocation + durationCost(events, f.times, megabytes)},
		{"DynamoDB writes", events * f.writeUnits * perWriteUnit},
		{"DynamoDB storage and recovery", stored*(perGBStored+perGBRecovery) + events*(f.indexBytes+itemOverhead)/gb*perGBStored},
		{"SQS sends", events * f.queueCalls * perQueueCall},
		{"Logs", events * (f.logBytes + float64(len(accessLine)) + 2*logOverhead) / gb * (perGBLogged + perGBLogStored)},
		{"Secrets", count*perSecret + secretReads*perSecretRead},
		{"Metrics, alarms and dashboard", count*ownMetrics*perMetric + float64(alarmMetrics)*perAlarmMetric + perDashboard},
	}
	total := 0.0
	for _, c := range charges {
		total += c.dollars
	}
	return append(charges, charge{"**Total**", total})
}

func cost() {
	footprints := []footprint{
		measureFootprint("Calberry", vendors.Calberry, twoKB),
		measureFootprint("CalSpark", vendors.CalSpark, twoKB),
		measureFootprint("Calberry, random text", vendors.Calberry, event{size: twoKB.size, content: noise}),
		measureFootprint("CalSpark, random text", vendors.CalSpark, event{size: twoKB.size, content: noise}),
	}
	table("One 2 KB event", "Write units", "Table bytes", "Index bytes", "Log bytes", "Median")
	heading, bills := []any{"A month", "100,000, Calberry"}, [][]charge{footprints[0].bill(1e5)}
	for _, f := range footprints {
		row(f.name, fmt.Sprintf("%.2f", f.writeUnits), int(f.tableBytes), int(f.indexBytes), int(f.logBytes), ms(median(f.times)))
		heading, bills = append(heading, "10 million, "+f.name), append(bills, f.bill(1e7))
	}
	table(heading...)
	for i, c := range bills[0] {
		cells := []any{c.name}
		for _, bill := range bills {
			cells = append(cells, dollars(bill[i].dollars))
		}
		row(cells...)
	}
}

func dollars(v float64) string { return fmt.Sprintf("$%.2f", v) }
