package vendors

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxID is the longest event id or stored type, in bytes.
const maxID = 256

// An Event is what the receiver needs to know of a delivery.
type Event struct {
	ID        string
	Type      string // empty if unknown
	Test      bool
	Challenge string // what a handshake wants sent back
}

// ErrIDMismatch means that a header and the body name different events.
var ErrIDMismatch = errors.New("the event ids differ")

// Read finds the event in a request, and the JSON to queue. With an error, the
// event has the id and type if they could be read.
func (v Vendor) Read(h http.Header, raw []byte) (Event, []byte, error) {
	body, err := v.payload(raw)
	if err != nil {
		return Event{}, nil, err
	}
	found, err := find(body, v.Arrays, append([]string{v.ID.Pointer, v.Type.Pointer}, v.pointers...))
	if err != nil {
		return Event{}, nil, err
	}

	event := Event{ID: v.value(v.ID, h, found), Type: v.value(v.Type, h, found)}
	if v.ID == (Field{}) {
		event.ID = hashOf(body)
	}
	event.Test = v.TestType != "" && event.Type == v.TestType
	if v.finish != nil {
		err = v.finish(&event, found)
	}
	// A type that SQS or the index could not hold is left unknown, which is
	// better than refusing a signed event.
	if !printable(event.Type) {
		event.Type = ""
	}
	if !printable(event.ID) {
		return Event{}, nil, fmt.Errorf("%s must be 1 to %d bytes of printable text", v.ID, maxID)
	}
	if err != nil {
		return event, nil, err
	}

	// HTTP trims a header's value.
	echo := strings.TrimSpace(h.Get(v.EchoHeader))
	if echo != "" && echo != strings.TrimSpace(event.ID) {
		return event, nil, fmt.Errorf("%w: %s is not %s", ErrIDMismatch, v.EchoHeader, v.ID)
	}
	return event, body, nil
}

// payload goes by the signed bytes, since Content-Type is not signed.
func (v Vendor) payload(raw []byte) ([]byte, error) {
	if v.FormField == "" || !bytes.HasPrefix(raw, []byte(v.FormField+"=")) {
		return raw, nil
	}
	form, err := url.ParseQuery(string(raw))
	if err != nil { // its message quotes the body
		return nil, errors.New("the body starts as a form, but is not a valid one")
	}
	return []byte(form.Get(v.FormField)), nil
}

func (v Vendor) value(f Field, h http.Header, found values) string {
	if f.Header != "" {
		return strings.TrimSpace(v.Signing.Get(h, f.Header))
	}
	return found.at(f.Pointer).text
}

func (f Field) String() string {
	if f.Header != "" {
		return "the " + f.Header + " header"
	}
	return "the body's " + strings.TrimPrefix(f.Pointer, "/")
}

func hashOf(body []byte) string {
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:])
}

// printable also refuses U+FFFD: it is what broken text decodes to, and two
// different ids must never become one.
func printable(s string) bool {
	return s != "" && len(s) <= maxID &&
		!strings.ContainsFunc(s, func(r rune) bool { return r == utf8.RuneError || !unicode.IsGraphic(r) })
}

// HeaderID is the id in a request's headers, if it has a well-formed one there.
func (v Vendor) HeaderID(h http.Header) string {
	id := strings.TrimSpace(v.Signing.Get(h, cmp.Or(v.ID.Header, v.EchoHeader)))
	if !printable(id) {
		return ""
	}
	return id
}

// OwnHeaders picks the headers that verifying and reading a request need. It
// cuts each to a length that no real one has.
func (v Vendor) OwnHeaders(h http.Header) http.Header {
	const longest = 2048
	own := http.Header{}
	for _, name := range []string{v.Signing.Header, v.Signing.TimeHeader, v.ID.Header, v.Type.Header, v.EchoHeader} {
		value := v.Signing.Get(h, name)
		if name != "" && value != "" {
			own.Set(name, value[:min(len(value), longest)])
		}
	}
	return own
}
