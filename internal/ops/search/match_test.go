package search_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/calhook/calhook/internal/ops/search"
	"github.com/calhook/calhook/internal/testkit"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		text, body string
		want       bool
	}{
		{" jane DOE\r\n", `{"a":[{"name":"Ms Jane Doe"}]}`, true},
		{"ZOË", `{"name":"Zo\u00eb"}`, true},
		{"zoe\u0308", `{"name":"ZOË"}`, true},
		{"STRASSE", `{"a":"Straße"}`, true},
		{"jane@a.example/x", `{"a":"\u004Aane\u0040a.example\/x"}`, true},
		{"jane@a.example", `{"guests":{"jane@a.example":1}}`, true},
		{"u00eb", `{"name":"Zo\u00eb"}`, false},
		{`a":"b`, `{"a":"b"}`, false},
		{"true", `{"a":true}`, false},
		{"jane", `name=Jane&a=b`, true},
		{"jane", ``, false},
	} {
		if got := testkit.Must(search.NewText(c.text)).In([]byte(c.body)); got != c.want {
			t.Errorf("%q in %s: got %t", c.text, c.body, got)
		}
	}
}

func FuzzAStringMatchesItself(f *testing.F) {
	f.Add("Zoë <a@b>\u2028\"")
	f.Fuzz(func(t *testing.T, s string) {
		text, err := search.NewText(s)
		if err != nil || !utf8.ValidString(s) {
			return
		}
		if body := testkit.Must(json.Marshal([]string{strings.TrimSpace(s)})); !text.In(body) {
			t.Fatalf("%q is not found in %s", s, body)
		}
	})
}
