package main

import (
	"slices"
	"strconv"

	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

const (
	fewEvents  = 1e5 // events a month
	manyEvents = 1e7

	// releaseBill is what the last release's "make bench" gave at fewEvents, under the same assumptions.
	releaseBill = 8.62

	environments = 10 // kept warm all month, each reading its secret on schedule
	// Lambda's event source holds five long polls of 20 s on a queue, even when it is empty.
	idlePolls = 5 * monthSeconds / 20
)

// A bill is a month's, once the ledger holds its 30 days.
type bill struct{ receiving, sweeping, standing usage }

func newBill(events float64, event, sweep footprint) bill {
	reads := min(events, environments*monthMinutes/secrets.MaxAge.Minutes())
	return bill{total(event.usage.times(events), usage{secretReads: reads}), sweep.usage.times(monthMinutes), standing(vendors.Default)}
}

func (b bill) total() usage { return total(b.receiving, b.sweeping, b.standing) }

func cost() {
	calberry := receiving("A Calberry event", vendors.Calberry, twoKB)
	calSpark := receiving("A CalSpark event", vendors.CalSpark, twoKB)
	delivery := delivering()
	idle := sweeping("A sweep, idle", vendors.Default, 0)
	quiet := sweeping("A sweep, at 100,000 a month", vendors.Default, fewEvents)
	busy := sweeping("A sweep, at 10 million a month", vendors.Default, manyEvents)
	table("Measured, with 2 KB bodies", "Calls", "Write units", "Read units", "Bytes stored", "Bytes logged", "Median")
	for _, f := range []footprint{calberry, calSpark, delivery, idle, quiet, busy} {
		u := f.usage
		row(f.name, decimal(f.calls), decimal(u[writeUnits]), decimal(u[readUnits]), whole(int(u[tableGB]*gb)), whole(int(u[loggedGB]*gb)), ms(median(f.times)))
	}

	small := newBill(fewEvents, calberry, quiet)
	bills := []bill{newBill(0, calberry, idle), small, newBill(manyEvents, calberry, busy), newBill(manyEvents, calSpark, busy)}
	printBills(bills, []usage{forwardingCost(0, delivery), forwardingCost(fewEvents, delivery), forwardingCost(manyEvents, delivery), forwardingCost(manyEvents, delivery)})
	sentence("The default stack has %.0f custom metrics and %.0f alarms. At 100,000 events it costs %s, and the last release cost %s.",
		small.standing[metricCount], small.standing[alarmCount], dollars(small.total().cost()), dollars(releaseBill))

	three := append(slices.Clone(vendors.Default), vendors.Stripe)
	withThree := total(standing(three), sweeping("", three, 0).usage.times(monthMinutes))
	sentence("A further vendor adds %s a month, before its events.", dollars(withThree.cost()-bills[0].total().cost()))
	flood()
}

func printBills(bills []bill, forwarding []usage) {
	table("A month", "Idle", "100,000, Calberry", "10 million, Calberry", "10 million, CalSpark")
	line := func(name string, part func(bill) usage) {
		var columns []usage
		for _, b := range bills {
			columns = append(columns, part(b))
		}
		billRow(name, columns...)
	}
	// The sweeper has a line of its own.
	of := func(meters ...meter) func(bill) usage {
		return func(b bill) usage { return total(b.receiving, b.standing).only(meters...) }
	}
	line("API Gateway", of(apiRequests))
	line("Lambda", of(invocations, lambdaTime))
	line("DynamoDB writes", of(writeUnits, readUnits))
	line("DynamoDB storage and recovery", of(tableGB, recoveryGB))
	line("SQS sends", of(queueCalls))
	line("Logs", of(loggedGB, logStoreGB))
	line("Secrets", of(secretCount, secretReads))
	line("Metrics, alarms and dashboard", of(metricCount, alarmCount, dashboards))
	line("The sweeper", func(b bill) usage { return b.sweeping })
	line("**Total**", bill.total)
	line("After the always-free allowances", func(b bill) usage { return b.total().beyondFree() })
	billRow("Forwarding that vendor adds", forwarding...)
}

func forwardingCost(events float64, delivery footprint) usage {
	v := forwardingCalberry()
	resources := total(standing(vendors.List{v}), standing(vendors.List{vendors.Calberry}).times(-1))
	// Each instance reads its destination at most once a minute.
	reads := min(events, float64(v.Spec.Concurrency()*monthMinutes))
	return total(resources, delivery.usage.times(events), usage{secretReads: reads, queueCalls: idlePolls})
}

// flood is what forgeries add in a month at one route's rate limit. Each process keeps
// one a second, so the cost depends on how many processes the flood keeps warm.
func flood() {
	rate := testkit.Must(strconv.ParseFloat(testkit.ReadTemplate(templatePath).At("Parameters.RateLimit.Default").String(), 64))
	kept, overBudget, off := refusing()
	// A bad signature makes a process look for a new secret.
	reads := func(processes float64) usage {
		return usage{secretReads: processes * monthSeconds / secrets.MinGap.Seconds()}
	}
	keeping := func(processes float64) usage {
		return total(kept.usage.times(processes*monthSeconds), overBudget.usage.times((rate-processes)*monthSeconds), reads(processes))
	}
	notKeeping := func(processes float64) usage { return total(off.usage.times(rate*monthSeconds), reads(processes)) }
	table(english.Sprintf("A month of 2 KB forgeries, %.0f a second", rate), "Keeping them", "`KeepRefused=false`")
	billRow(english.Sprintf("Over %d processes", environments), keeping(environments), notKeeping(environments))
	billRow(english.Sprintf("Over %.0f, so that every one is kept", rate), keeping(rate), notKeeping(rate))
}
