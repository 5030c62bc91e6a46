package stack

import (
	"strconv"
	"strings"
	"time"

	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/verify"
)

// Tolerance is how far from the clock the stack's functions let a timestamp be.
func (s *Stack) Tolerance() time.Duration {
	seconds, err := strconv.Atoi(s.parameters["ToleranceSeconds"])
	if err != nil {
		return verify.DefaultTolerance
	}
	return time.Duration(seconds) * time.Second
}

// Parameters names the function's setting that each of the template's parameters becomes.
var Parameters = map[string]string{
	"ToleranceSeconds": "TOLERANCE_SECONDS",
	"RetentionDays":    "RETENTION_DAYS",
	"KeepBodies":       "KEEP_BODIES",
	"KeepRefused":      "KEEP_REFUSED",
}

// Settings is the environment of a vendor's function.
func (s *Stack) Settings(v vendors.Vendor) func(name string) string {
	settings := map[string]string{
		"TABLE_NAME": s.Ledger.Table,
		"BUCKET":     s.Bucket.Name,
		"QUEUE_URL":  s.Of(v).Queue,
		"SECRET_ID":  s.Of(v).Secret.ID,
	}
	for parameter, setting := range Parameters {
		settings[setting] = s.parameters[parameter]
	}
	return func(name string) string { return settings[name] }
}

// KeepsRefused reports whether the stack's functions keep refused requests.
func (s *Stack) KeepsRefused() bool {
	isOff := func(parameter string) bool { return strings.EqualFold(s.parameters[parameter], "false") }
	return s.Bucket.Name != "" && !isOff("KeepRefused") && !isOff("KeepBodies")
}
