package file

import (
	"errors"
	"fmt"
	"strings"

	"github.com/calhook/calhook/internal/vendors"
)

// A setter checks a value from the file, and stores it.
type setter func(value any) error

// keysOf lists what a vendor's table may have. The ranges are AWS's.
func keysOf(s *vendors.Spec) map[string]setter {
	return map[string]setter{
		"preset":              text(&s.Preset, strings.TrimSpace),
		"signature_header":    text(&s.SignatureHeader, strings.TrimSpace),
		"signature_format":    text(&s.SignatureFormat, strings.TrimSpace),
		"signature_prefix":    text(&s.SignaturePrefix, trimStart),
		"id":                  text(&s.ID, strings.TrimSpace),
		"type":                text(&s.Type, strings.TrimSpace),
		"forward":             boolean(&s.Forward),
		"forward_concurrency": number(&s.ForwardConcurrency, 2, 1000),
		"visibility_seconds":  number(&s.VisibilitySeconds, 1, 43200),
		"max_receives":        number(&s.MaxReceives, 1, 1000),
	}
}

// trimStart keeps the space of a prefix such as "HMAC ".
func trimStart(s string) string { return strings.TrimLeft(s, " \t") }

func text(field *string, tidy func(string) string) setter {
	return func(value any) error {
		s, ok := value.(string)
		if !ok {
			return errors.New("must be text, in quotes")
		}
		*field = tidy(s)
		return nil
	}
}

func number(field *int, least, most int64) setter {
	return func(value any) error {
		n, ok := value.(int64)
		if !ok || n < least || n > most {
			return fmt.Errorf("must be a whole number from %d to %d, with no quotes", least, most)
		}
		*field = int(n)
		return nil
	}
}

func boolean(field *bool) setter {
	return func(value any) error {
		b, ok := value.(bool)
		if !ok {
			return errors.New("must be true or false, with no quotes; a URL is set with: calhook forward set")
		}
		*field = b
		return nil
	}
}
