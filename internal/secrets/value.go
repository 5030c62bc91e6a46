package secrets

import (
	"errors"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

// An assignment is a line of a .env file or a shell script. A key can hold "="
// too, so the name must look like a variable's.
var assignment = regexp.MustCompile(`^(?:(?i:export +|set +|\$env:)\w+|[A-Z][A-Z0-9]*_\w+|(?i:\w*secret\w*)) *= *([^=].*?);?$`)

var quotes = [][2]string{{"'", "'"}, {"`", "`"}, {"“", "”"}, {"‘", "’"}, {"„", "“"}, {"«", "»"}}

// Unwrap finds the key in a secret as people save it: bare, in quotes, as
// NAME=value, or as a JSON object with one string value, with any white space
// around it. Its errors never quote the value.
func Unwrap(value string) (string, error) {
	if strings.ContainsRune(value, 0) {
		return "", errors.New("the value has NUL bytes, as UTF-16 text does; save it as UTF-8")
	}
	if !utf8.ValidString(value) {
		return "", errors.New("the value is not UTF-8 text")
	}
	key := trim(value)
	if m := assignment.FindStringSubmatch(key); m != nil {
		key = trim(m[1])
	}
	key, err := unquote(key)
	if err != nil {
		return "", err
	}
	key = trim(key)
	switch {
	case key == "":
		return "", errors.New("the value is empty")
	case strings.ContainsFunc(key, unicode.IsControl):
		return "", errors.New("the value has a line break or another control character inside it")
	case strings.IndexAny(key, "\"'`“”‘’„«{[") == 0 || assignment.MatchString(key):
		return "", errors.New("the key is still wrapped in quotes, brackets or NAME=")
	}
	return key, nil
}

func unquote(s string) (string, error) {
	switch {
	case strings.HasPrefix(s, `"`):
		var key string
		if json.Unmarshal([]byte(s), &key) != nil {
			return "", errors.New("the value starts with a quote but is not one JSON string")
		}
		return key, nil
	case strings.HasPrefix(s, "{"), strings.HasPrefix(s, "["):
		var object map[string]string
		if json.Unmarshal([]byte(s), &object) == nil && len(object) == 1 {
			for _, key := range object {
				return key, nil
			}
		}
		return "", errors.New("the value looks like JSON but is not an object with exactly one string value")
	}
	for _, pair := range quotes {
		inner, opens := strings.CutPrefix(s, pair[0])
		inner, closes := strings.CutSuffix(inner, pair[1])
		if opens && closes {
			return inner, nil
		}
	}
	return s, nil
}

// trim also drops what cannot be seen: a byte order mark, or a pasted zero-width space.
func trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}
