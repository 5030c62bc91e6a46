package search

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A Text is something to look for. The zero Text is in every body.
type Text struct{ folded []byte }

// ErrEmpty means that there is nothing to look for, as when a shell variable is unset.
var ErrEmpty = errors.New("the text to match is empty")

// NewText ignores letter case, and the white space around what was typed.
func NewText(typed string) (Text, error) {
	typed = strings.TrimSpace(typed)
	if typed == "" {
		return Text{}, ErrEmpty
	}
	return Text{fold([]byte(typed))}, nil
}

// IsZero reports whether t is in every body.
func (t Text) IsZero() bool { return t.folded == nil }

// In reports whether one of a body's JSON strings, a member's name included, has
// the text once decoded. A body that is not JSON is searched as it is.
func (t Text) In(body []byte) bool {
	if t.IsZero() {
		return true
	}
	// Most bodies can be ruled out without decoding them.
	inRawBody := bytes.Contains(fold(body), t.folded)
	if !inRawBody && !bytes.ContainsRune(body, '\\') {
		return false
	}
	d := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := d.ReadToken()
		if err != nil {
			return inRawBody && !errors.Is(err, io.EOF)
		}
		if token.Kind() == '"' && bytes.Contains(fold([]byte(token.String())), t.folded) {
			return true
		}
	}
}

// fold also makes an accent typed as two characters equal to one typed as one.
func fold(text []byte) []byte {
	for _, b := range text {
		if b >= 0x80 {
			return norm.NFC.Bytes(cases.Fold().Bytes(text))
		}
	}
	return bytes.ToLower(text)
}
