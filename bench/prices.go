package main

import (
	"fmt"
	"math"
)

// A meter is something that AWS bills.
type meter struct {
	name  string
	price float64 // in dollars, in us-east-1
	free  float64 // how much each month is always free, for a whole account
}

var (
	apiRequests = meter{"HTTP API requests", 1.00e-6, 0}
	invocations = meter{"invocations", 0.20e-6, 1e6}
	lambdaTime  = meter{"GB-seconds on x86_64", 0.0000166667, 400_000}
	writeUnits  = meter{"on-demand write units", 0.625e-6, 0}
	readUnits   = meter{"on-demand read units", 0.125e-6, 0}
	tableGB     = meter{"GB in the table and its index", 0.25, 25}
	recoveryGB  = meter{"GB of point-in-time recovery", 0.20, 0}
	queueCalls  = meter{"FIFO calls", 0.50e-6, 1e6}
	objectPuts  = meter{"S3 puts", 5e-6, 0}
	objectGB    = meter{"GB in S3", 0.023, 0}
	secretCount = meter{"secrets", 0.40, 0}
	secretReads = meter{"reads of a secret", 0.05e-4, 0}
	loggedGB    = meter{"GB logged", 0.50, 5}
	logStoreGB  = meter{"GB of logs stored", 0.03, 5}
	metricCount = meter{"custom metrics", 0.30, 10}
	alarmCount  = meter{"metrics that alarms watch", 0.10, 10}
	dashboards  = meter{"dashboards", 3.00, 3}
)

const (
	gb           = 1 << 30
	monthMinutes = 30 * 24 * 60
	monthSeconds = monthMinutes * 60
)

// A usage is how much of each meter something uses.
type usage map[meter]float64

func (u usage) times(n float64) usage {
	product := usage{}
	for m, amount := range u {
		product[m] = amount * n
	}
	return product
}

func total(parts ...usage) usage {
	all := usage{}
	for _, part := range parts {
		for m, amount := range part {
			all[m] += amount
		}
	}
	return all
}

// only keeps the given meters.
func (u usage) only(meters ...meter) usage {
	kept := usage{}
	for _, m := range meters {
		kept[m] = u[m]
	}
	return kept
}

func (u usage) cost() (dollars float64) {
	for m, amount := range u {
		dollars += amount * m.price
	}
	return dollars
}

func (u usage) beyondFree() usage {
	rest := usage{}
	for m, amount := range u {
		rest[m] = max(0, amount-m.free)
	}
	return rest
}

// billedTime rounds each invocation up to a millisecond, as Lambda does.
func billedTime(times []float64) (total float64) {
	for _, t := range times {
		total += math.Ceil(t)
	}
	return total
}

// gbSeconds is the mean of an invocation.
func gbSeconds(times []float64, megabytes int) float64 {
	return billedTime(times) / float64(len(times)) / 1000 * float64(megabytes) / 1024
}

func dollars(v float64) string { return english.Sprintf("$%.2f", v) }

// billRow prints what each column costs.
func billRow(name string, columns ...usage) {
	cells := []any{name}
	for _, u := range columns {
		cells = append(cells, dollars(u.cost()))
	}
	row(cells...)
}

func sentence(format string, args ...any) { fmt.Printf("\n"+format+"\n", args...) }
