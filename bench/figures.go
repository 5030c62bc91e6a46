package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

func table(heading ...any) {
	fmt.Println()
	row(heading...)
	fmt.Println(strings.Repeat("|---", len(heading)) + "|")
}

func row(cells ...any) {
	for _, cell := range cells {
		fmt.Printf("| %v ", cell)
	}
	fmt.Println("|")
}

func timed(f func()) float64 {
	start := time.Now()
	f()
	return float64(time.Since(start)) / float64(time.Millisecond)
}

func quantile(samples []float64, q float64) float64 {
	return slices.Sorted(slices.Values(samples))[int(q*float64(len(samples)-1)+0.5)]
}

func median(samples []float64) float64 { return quantile(samples, 0.5) }

func repeat(n int, f func() float64) (samples []float64) {
	for range n {
		samples = append(samples, f())
	}
	return samples
}

func ms(v float64) string {
	if v < 10 {
		return fmt.Sprintf("%.2f ms", v)
	}
	return fmt.Sprintf("%.1f ms", v)
}

func seconds(milliseconds float64) string { return fmt.Sprintf("%.2f s", milliseconds/1000) }

func mean(samples []float64) float64 { return sum(samples) / float64(len(samples)) }

func sum(samples []float64) (total float64) {
	for _, sample := range samples {
		total += sample
	}
	return total
}

func decimal(v float64) string { return fmt.Sprintf("%.2f", v) }

var english = message.NewPrinter(language.English)

func whole(n int) string { return english.Sprint(n) }

// check ends the run, since a wrong answer is worth nothing however fast.
func check(ok bool, format string, args ...any) {
	if !ok {
		panic(fmt.Sprintf(format, args...))
	}
}

func mib(v float64) string { return fmt.Sprintf("%.1f MiB", v) }

func ratio(a, b float64) string { return fmt.Sprintf("%.2fx", a/b) }
