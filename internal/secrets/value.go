package secrets

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

// Parse finds the key in a secret as people save it: bare, as a JSON string, or
// as a JSON object with one string value, with any white space around it. Its
// errors never quote the value.
func Parse(value string) (string, error) {
	key := trim(value)
	switch {
	case strings.HasPrefix(key, `"`):
		if json.Unmarshal([]byte(key), &key) != nil {
			return "", errors.New("the value starts with a quote but is not one JSON string")
		}
	case strings.HasPrefix(key, "{"), strings.HasPrefix(key, "["):
		var object map[string]string
		if json.Unmarshal([]byte(key), &object) != nil || len(object) != 1 {
			return "", errors.New("the value looks like JSON but is not an object with exactly one string value")
		}
		for _, only := range object {
			key = only
		}
	}
	switch key = trim(key); {
	case key == "":
		return "", errors.New("the value is empty")
	case key == "null" || key == "None" || key == "undefined":
		// What jq, the AWS CLI and Node print for a missing field. Anyone could guess it.
		return "", errors.New("the value is what a script prints for a missing field")
	case strings.ContainsAny(key[:1], `'"{[`):
		return "", errors.New("the key is still wrapped in quotes or brackets")
	case !utf8.ValidString(key):
		return "", errors.New("the value is not UTF-8 text")
	case strings.ContainsFunc(key, unicode.IsControl):
		return "", errors.New("the value has a line break or another control character inside it")
	}
	return key, nil
}

// trim also drops what cannot be seen: a byte order mark, or a pasted zero-width space.
func trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}
