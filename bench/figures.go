package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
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

func mib(v float64) string { return fmt.Sprintf("%.1f MiB", v) }

func ratio(a, b float64) string { return fmt.Sprintf("%.2fx", a/b) }
