// Package diagnose explains why a captured request does not verify.
package diagnose

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"time"

	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/verify"
)

// A Capture is a request as someone saved it.
type Capture struct {
	Header http.Header
	Body   []byte
	Keys   []Key
	At     time.Time
	// Tolerance is the function's setting.
	Tolerance time.Duration
}

// A Key is a secret to try.
type Key struct {
	Secret string
	// Invalid says why the function would not have used it at the time, if so.
	Invalid *Finding
}

// A Finding is one reason for a refusal.
type Finding struct {
	Cause  string `json:"cause"`
	Detail string `json:"detail"`
}

// Explain returns no findings only if the vendor's function would take the signature.
func Explain(v vendors.Vendor, c Capture) (findings []Finding) {
	sig, err := v.Signing.Parse(c.Header)
	if err != nil {
		if !errors.Is(err, verify.ErrMissing) {
			findings = append(findings, Finding{"header", answer.ToError(v, err).Detail})
		}
		other, parsed, fits := otherScheme(v, c.Header)
		if !fits {
			return []Finding{{"header", answer.ToError(v, err).Detail}}
		}
		findings = append(findings, otherVendor(v, other))
		v, sig = other, parsed
	}

	mismatch := explainMismatch(v, sig, c)
	if err := sig.CheckTime(c.At, c.Tolerance); err != nil {
		findings = append(findings, explainClock(sig, c.At, err, mismatch == nil))
	}
	return append(findings, mismatch...)
}

// otherScheme finds a preset that can read the headers, as they are or with the
// signature under that preset's name.
func otherScheme(asked vendors.Vendor, h http.Header) (vendors.Vendor, verify.Signature, bool) {
	for _, other := range vendors.Presets {
		renamed := h.Clone()
		if asked.Signs(h) {
			renamed.Set(other.Signing.Header, asked.Signing.Get(h, asked.Signing.Header))
		}
		sig, err := other.Signing.Parse(renamed)
		if err == nil {
			return other, sig, true
		}
	}
	return vendors.Vendor{}, verify.Signature{}, false
}

func otherVendor(asked, fits vendors.Vendor) Finding {
	detail := fmt.Sprintf("the header follows %s's scheme, not %s's; check which URL each vendor was given", fits.Title, asked.Title)
	if asked.Spec.SignatureHeader != "" {
		detail += ", and this one's signature_ keys in calhook.toml"
	}
	return Finding{"other_vendor", detail}
}

func explainClock(sig verify.Signature, at time.Time, err error, matches bool) Finding {
	detail := err.Error()
	switch {
	case errors.Is(err, verify.ErrFuture) && time.UnixMilli(sig.Timestamp).Year() == at.Year():
		detail += "; t seems to be in milliseconds, and must be in seconds"
	case errors.Is(err, verify.ErrStale):
		detail += "; it was signed at " + stamp(time.Unix(sig.Timestamp, 0))
	}
	if matches {
		detail += "; the signature itself matches"
	}
	return Finding{"clock", detail}
}

// explainMismatch undoes the usual accidents, fewest first, until the signature fits.
func explainMismatch(v vendors.Vendor, sig verify.Signature, c Capture) []Finding {
	var keys []guess
	for _, key := range c.Keys {
		g := guess{value: key.Secret}
		if key.Invalid != nil {
			g.findings = []Finding{*key.Invalid}
		}
		keys = append(keys, g)
	}
	// The same value can be at both stages, and valid at only one.
	slices.SortStableFunc(keys, func(a, b guess) int { return len(a.findings) - len(b.findings) })
	accidents := secretAccidents
	if v.Signing.Base64Key {
		accidents = base64SecretAccidents
	}
	for _, key := range slices.Clone(keys) {
		keys = slices.AppendSeq(keys, key.undo(accidents))
	}
	for body := range bodyGuesses(c.Body) {
		raw := []byte(body.value)
		for _, key := range keys {
			if sig.Matches(raw, key.value) {
				return slices.Concat(body.findings, key.findings)
			}
		}
	}
	return []Finding{{"unknown", "no usual change to the body or secret makes the signature match; " +
		"most likely the secret is another endpoint's or was rotated, or the body was parsed and written out again"}}
}

// A guess is what the body or key may have been, and what then happened to it.
type guess struct {
	value    string
	findings []Finding
}

func (g guess) undo(accidents []accident) iter.Seq[guess] {
	return func(yield func(guess) bool) {
		for _, a := range accidents {
			before := a.undo(g.value)
			// Growing past the limit leads to nothing that the function would take.
			possible := before != "" && before != g.value && len(before) <= max(len(g.value), gateway.MaxBody)
			if possible && !yield(guess{before, append(slices.Clone(g.findings), a.Finding)}) {
				return
			}
		}
	}
}

// bodyGuesses gives the body as captured, then before one accident, then before
// two. It holds few at a time, since each can be megabytes.
func bodyGuesses(body []byte) iter.Seq[guess] {
	return func(yield func(guess) bool) {
		tried := map[[sha256.Size]byte]bool{}
		offer := func(g guess) bool {
			sum := sha256.Sum256([]byte(g.value))
			repeat := tried[sum]
			tried[sum] = true
			return repeat || yield(g)
		}
		captured := guess{value: string(body)}
		if !offer(captured) {
			return
		}
		for once := range captured.undo(bodyAccidents) {
			if !offer(once) {
				return
			}
		}
		for once := range captured.undo(bodyAccidents) {
			for twice := range once.undo(bodyAccidents) {
				if !offer(twice) {
					return
				}
			}
		}
	}
}
