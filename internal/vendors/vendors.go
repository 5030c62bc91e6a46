// Package vendors holds what differs from one vendor to the next.
package vendors

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/pkg/verify"
)

// All lists the vendors, for the command line and the tests.
var All = []Vendor{Calberry, CalSpark}

// A Vendor is one sender of webhooks.
type Vendor struct {
	Name  string // in routes, keys and messages
	Title string // in prose, and as the prefix of its resources and outputs

	Scheme          verify.Scheme
	SignatureHeader string
	IDHeader        string
	TypeHeader      string // empty if the vendor sends none
	AttemptHeader   string // likewise

	// UnsignedID means that the signature does not cover the event id, so each
	// request must be pinned to its id.
	UnsignedID bool
	Secret     secrets.Rule

	// Read finds the event in a verified request.
	Read func(headers gateway.Headers, body []byte) (Event, error)
	// Sample makes up a body. It marks a test event, if the vendor can.
	Sample func(e Event, at time.Time) []byte
	// SampleType is a type that the vendor's page names.
	SampleType string
}

// An Event is what the receiver needs to know of a delivery.
type Event struct {
	ID   string
	Type string // empty if unknown
	Test bool
}

// ErrIDMismatch means that a header and the body name different events.
var ErrIDMismatch = errors.New("the event ids differ")

// Find looks a vendor up by name, as people type it.
func Find(name string) (Vendor, error) {
	for _, v := range All {
		if strings.EqualFold(strings.TrimSpace(name), v.Name) {
			return v, nil
		}
	}
	return Vendor{}, fmt.Errorf("unknown vendor %q: want %s", name, strings.Join(Names(), " or "))
}

// Names lists the vendors' names.
func Names() (names []string) {
	for _, v := range All {
		names = append(names, v.Name)
	}
	return names
}

// Path is the vendor's route on the API.
func (v Vendor) Path() string { return "/" + v.Name }

// maxID is the longest event id or stored type, in bytes.
const maxID = 256

// printable also refuses U+FFFD: it is what broken text decodes to, and two
// different ids must never become one.
func printable(s string) bool {
	return s != "" && len(s) <= maxID &&
		!strings.ContainsFunc(s, func(r rune) bool { return r == utf8.RuneError || !unicode.IsGraphic(r) })
}

// newEvent checks the id. A type that SQS or the index could not hold is left
// unknown, which is better than refusing a signed event.
func newEvent(idName, id, eventType string) (Event, error) {
	if !printable(id) {
		return Event{}, fmt.Errorf("%s must be 1 to %d bytes of printable text", idName, maxID)
	}
	if !printable(eventType) {
		eventType = ""
	}
	return Event{ID: id, Type: eventType}, nil
}
