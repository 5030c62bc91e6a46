package stack

import (
	"strconv"
	"time"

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
