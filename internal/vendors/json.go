package vendors

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// values are what a body has at some JSON pointers.
type values struct {
	body   []byte
	wanted []*value
}

// A value has text only if it is a string or a number.
type value struct {
	pointer string
	path    []string
	kind    jsontext.Kind
	text    string
}

func (found values) at(pointer string) value {
	for _, v := range found.wanted {
		if v.pointer == pointer {
			return *v
		}
	}
	return value{}
}

// find checks that body is one UTF-8 JSON object, in a single pass that also
// picks out the pointers. The last of a repeated key counts, as in JavaScript.
func find(body []byte, arrays bool, pointers []string) (values, error) {
	found := values{body: body}
	for _, pointer := range pointers {
		if pointer != "" {
			found.wanted = append(found.wanted, &value{pointer: pointer, path: slices.Collect(jsontext.Pointer(pointer).Tokens())})
		}
	}
	if !utf8.Valid(body) {
		return found, errors.New("the body is not UTF-8")
	}
	if bytes.HasPrefix(body, []byte("\uFEFF")) {
		return found, errors.New("the body starts with a byte order mark, which JSON does not allow")
	}
	// With the bytes checked, AllowInvalidUTF8 admits only lone surrogate
	// escapes, which JSON allows and JavaScript emits.
	d := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if kind := d.PeekKind(); kind != '{' && (kind != '[' || !arrays) {
		return found, errors.New("the body is not a JSON object")
	}
	err := readValue(d, found.wanted, 0)
	if err != nil {
		return found, withoutQuote(err, d.InputOffset())
	}
	_, err = d.ReadToken()
	if !errors.Is(err, io.EOF) {
		return found, errors.New("the body has more after its JSON object")
	}
	return found, nil
}

// withoutQuote gives only the offset: the decoder's own message quotes the body.
func withoutQuote(err error, offset int64) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if syntax.Err.Error() == "exceeded max depth" { // the decoder does not export it
			return errors.New("the body is nested more than 10,000 deep")
		}
		offset = syntax.ByteOffset
	}
	return fmt.Errorf("the body is not valid JSON, at byte %d", offset)
}

// readValue consumes a value that every wanted path leads to or through.
func readValue(d *jsontext.Decoder, wanted []*value, depth int) error {
	kind := d.PeekKind()
	var here, deeper []*value
	for _, v := range wanted {
		v.kind, v.text = 0, ""
		if len(v.path) == depth {
			v.kind = kind
			here = append(here, v)
		} else {
			deeper = append(deeper, v)
		}
	}
	switch {
	case deeper != nil && (kind == '{' || kind == '['):
		return readChildren(d, deeper, depth)
	case here != nil && (kind == '"' || kind == '0'):
		token, err := d.ReadToken()
		for _, v := range here {
			v.text = token.String()
		}
		return err
	}
	_, err := d.ReadValue() // faster than SkipValue, which goes token by token
	return err
}

func readChildren(d *jsontext.Decoder, wanted []*value, depth int) error {
	open, err := d.ReadToken()
	if err != nil {
		return err
	}
	isObject := open.Kind() == '{'
	for i := 0; d.PeekKind() != '}' && d.PeekKind() != ']'; i++ {
		name := strconv.Itoa(i)
		if isObject {
			token, err := d.ReadToken()
			if err != nil {
				return err
			}
			name = token.String()
		}
		var inside []*value
		for _, v := range wanted {
			if v.path[depth] == name {
				inside = append(inside, v)
			}
		}
		err = readValue(d, inside, depth+1)
		if err != nil {
			return err
		}
	}
	_, err = d.ReadToken()
	return err
}
