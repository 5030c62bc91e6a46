package stack

import (
	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/source"
)

// SecretOf returns a vendor's signing secret.
func (s *Stack) SecretOf(v source.Vendor) secrets.Store {
	return secrets.Store{Client: s.Secrets, ID: s.Of(v).Secret, Rule: v.Secret, Local: s.Local}
}
