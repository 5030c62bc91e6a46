// Package vendors holds what differs from one sender to the next: how it signs,
// and where its event id and type are.
package vendors

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/pkg/dedupe"
	"github.com/calhook/calhook/pkg/verify"
)

// A Vendor is one named sender of webhooks.
type Vendor struct {
	Name  string // in routes, keys, logs, commands and messages
	Title string // in prose
	Spec  Spec   // what it was made from

	Signing  verify.Format
	ID       Field // the zero Field stands for the SHA-256 of the body
	Type     Field
	Deadline time.Duration
	Secret   secrets.Rule

	EchoHeader    string // repeats an id that is in the body, and must agree with it
	AttemptHeader string
	TestType      string // an event of this type is a test
	UnmarkedTest  string // the type of a test event that looks like a real one
	FormField     string // has the JSON, when the body is a form
	Arrays        bool   // the body may be a JSON array

	// SampleType is a type that the vendor's page names.
	SampleType string
	// In these bodies, {id}, {type} and {time} stand for JSON strings. A vendor
	// that marks no test events has no testSample.
	sample, testSample string

	// finish does what is particular to a preset, with the values at pointers.
	finish   func(e *Event, found values) error
	pointers []string
}

// A Field is where a request has a value.
type Field struct {
	Header  string
	Pointer string // into the JSON body
}

// Path is the vendor's route on the API.
func (v Vendor) Path() string { return "/" + v.Name }

// Resource is the logical id of one of the vendor's resources or outputs.
func (v Vendor) Resource(suffix string) string { return logicalID(v.Name) + suffix }

func logicalID(name string) string {
	if name == "calspark" { // as released
		return "CalSpark"
	}
	var id strings.Builder
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '-' }) {
		id.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return id.String()
}

// Pinned reports whether each request must be pinned to its id, because the
// signature does not cover that. With no signed time there can be no pin: it
// would refuse, for good, every real event whose bytes another had.
func (v Vendor) Pinned() bool {
	return v.ID.Header != "" && v.ID.Header != v.Signing.IDHeader && v.Signing.SignsTime()
}

// ExampleSecret is the vendor's secret in calhook dev.
func (v Vendor) ExampleSecret() string {
	if v.Signing.Base64Key {
		return secrets.Base64Example
	}
	return secrets.Example
}

// Signs reports whether a request has the vendor's signature header.
func (v Vendor) Signs(h http.Header) bool { return v.Signing.Get(h, v.Signing.Header) != "" }

// A List is the vendors of a stack or a file.
type List []Vendor

// Find looks a vendor up by name, as people type it.
func (l List) Find(name string) (Vendor, error) {
	i := slices.IndexFunc(l, func(v Vendor) bool { return strings.EqualFold(strings.TrimSpace(name), v.Name) })
	if i < 0 {
		return Vendor{}, fmt.Errorf("unknown vendor %q: want %s", name, strings.Join(l.Names(), " or "))
	}
	return l[i], nil
}

// Names lists the vendors' names.
func (l List) Names() (names []string) {
	for _, v := range l {
		names = append(names, v.Name)
	}
	return names
}

// Keys is each of the ids under each vendor.
func (l List) Keys(ids ...string) (keys []dedupe.Key) {
	for _, v := range l {
		for _, id := range ids {
			keys = append(keys, dedupe.Key{Vendor: v.Name, ID: id})
		}
	}
	return keys
}
