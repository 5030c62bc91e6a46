package stack

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/aws/smithy-go"

	"github.com/calhook/calhook/internal/vendors"
)

// A Source is a table and bucket to read in place of the stack's own: those that
// a deleted stack left, or a table restored from a backup.
type Source struct {
	Table, Bucket string
	// Vendors may have records there, whether or not the stack still has them.
	Vendors vendors.List
}

func (s *Stack) useSource(from Source) {
	s.source = from
	s.Ledger.Table = cmp.Or(strings.TrimSpace(from.Table), s.Ledger.Table)
	s.Bucket.Name = cmp.Or(strings.TrimSpace(from.Bucket), s.Bucket.Name)
	for _, v := range from.Vendors {
		if !slices.Contains(s.Vendors.Names(), v.Name) {
			s.Vendors = append(s.Vendors, v)
		}
	}
}

// isMissing is CloudFormation's answer for a stack that does not exist.
func isMissing(err error) bool {
	refusal, ok := errors.AsType[smithy.APIError](err)
	return ok && refusal.ErrorCode() == "ValidationError"
}
