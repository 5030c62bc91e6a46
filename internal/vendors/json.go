package vendors

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// A visitor is called with the decoder at a member's value, and must consume it.
type visitor func(d *jsontext.Decoder, name string) error

// readObject checks that body is one UTF-8 JSON object, in a single pass that
// visits its members in order.
func readObject(body []byte, visit visitor) error {
	if !utf8.Valid(body) {
		return errors.New("the body is not UTF-8")
	}
	if bytes.HasPrefix(body, []byte("\uFEFF")) {
		return errors.New("the body starts with a byte order mark, which JSON does not allow")
	}
	// With the bytes checked, AllowInvalidUTF8 admits only lone surrogate
	// escapes, which JSON allows and JavaScript emits.
	d := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if d.PeekKind() != '{' {
		return errors.New("the body is not a JSON object")
	}
	if err := readMembers(d, visit); err != nil {
		// Only the offset: the decoder's own message quotes the body.
		offset := d.InputOffset()
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			offset = syntax.ByteOffset
			if syntax.Err.Error() == "exceeded max depth" { // the decoder does not export it
				return errors.New("the body is nested more than 10,000 deep")
			}
		}
		return fmt.Errorf("the body is not valid JSON, at byte %d", offset)
	}
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("the body has more after its JSON object")
	}
	return nil
}

func readMembers(d *jsontext.Decoder, visit visitor) error {
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	for {
		name, err := d.ReadToken()
		if err != nil || name.Kind() == '}' {
			return err
		}
		if err := visit(d, name.String()); err != nil {
			return err
		}
	}
}

// readString consumes a value, and gives "" unless it is a string.
func readString(d *jsontext.Decoder) (string, error) {
	if d.PeekKind() != '"' {
		return "", skip(d, "")
	}
	token, err := d.ReadToken()
	return token.String(), err
}

// skip is faster than SkipValue, which goes token by token.
func skip(d *jsontext.Decoder, _ string) error {
	_, err := d.ReadValue()
	return err
}

func quote(s string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, s) // invalid UTF-8 is replaced
	return quoted
}
