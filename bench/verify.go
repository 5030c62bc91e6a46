package main

import (
	"fmt"
	"time"

	"github.com/stripe/stripe-go/v85/webhook"

	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/pkg/dedupe"
	"github.com/calhook/calhook/pkg/verify"
)

// verifiers compares like with like: Stripe's scheme is the vendors' own.
func verifiers() {
	const secret = secrets.Example
	table("Body", "Calberry scheme", "CalSpark scheme", "stripe-go", "stripe-go ÷ the slower")
	for _, size := range []int{200, 2048, dedupe.MaxBody} {
		_, body := newBody(size, typical)
		header := verify.Sign(body, time.Now(), secret)
		checks := []func() error{
			func() error { return verify.Calberry.Verify(body, header, time.Now(), verify.DefaultTolerance, secret) },
			func() error { return verify.CalSpark.Verify(body, header, time.Now(), verify.DefaultTolerance, secret) },
			func() error { return webhook.ValidatePayload(body, header, secret) },
		}
		calls := (4 << 20) / (size + 1000)
		samples := inTurn(sized(51, 5), len(checks), func(i int) float64 {
			return 1000 / float64(calls) * timed(func() {
				for range calls {
					testkit.Must(0, checks[i]())
				}
			})
		})
		us := func(i int) string { return fmt.Sprintf("%.2f µs", median(samples[i])) }
		row(whole(size)+" B", us(0), us(1), us(2), ratio(median(samples[2]), max(median(samples[0]), median(samples[1]))))
	}
}
