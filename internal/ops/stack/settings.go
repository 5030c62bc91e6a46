package stack

import (
	"strconv"
	"time"

	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/verify"
)

// SecretOf returns a vendor's signing secret.
func (s *Stack) SecretOf(v vendors.Vendor) secrets.Store {
	return secrets.Store{Client: s.Secrets, ID: s.Of(v).Secret, Rule: v.Secret}
}

// Tolerance is how far from the clock the stack's functions let a timestamp be.
func (s *Stack) Tolerance() time.Duration {
	seconds, err := strconv.Atoi(s.parameters["ToleranceSeconds"])
	if err != nil {
		return verify.DefaultTolerance
	}
	return time.Duration(seconds) * time.Second
}
