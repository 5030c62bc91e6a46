package secrets_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/calhook/calhook/internal/secrets"
)

var (
	good = []string{"whsec_a", " whsec_a\r\n", "\uFEFFwhsec_a\u200B", `"whsec_a"`, `"whsec_a\n"` + "\n", `{"secret":"whsec_a"}`, "{\r\n  \"\": \" whsec_\\u0061\"\r\n}"}
	bad  = map[string]string{
		"": "empty", " \n": "empty", `""`: "empty", `{"a":""}`: "empty", "null\n": "missing field",
		`{}`: "exactly one", `{"a":"whsec_a","b":"c"}`: "exactly one", `{"a":"whsec_a","a":"c"}`: "exactly one", `{"a":1}`: "exactly one",
		`{a:whsec_a}`: "exactly one", `["whsec_a"]`: "exactly one", `"whsec_a`: "quote", `'whsec_a'`: "quotes",
		"whsec_a\nwhsec_b": "line break", "\xff\xfew\x00": "UTF-8",
	}
)

func TestParse(t *testing.T) {
	for _, value := range good {
		if key, err := secrets.Parse(value); key != "whsec_a" || err != nil {
			t.Errorf("%q: got %q, %v", value, key, err)
		}
	}
	for value, cause := range bad {
		if key, err := secrets.Parse(value); key != "" || err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "whsec") {
			t.Errorf("%q: got %q, %v", value, key, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, value := range good {
		f.Add(value)
	}
	for value := range bad {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		key, err := secrets.Parse(value)
		if (key == "") != (err != nil) || key != strings.TrimSpace(key) {
			t.Fatalf("got %q, %v", key, err)
		}
		if err != nil {
			return
		}
		// "calhook secret set" stores the bare key.
		asObject, _ := json.Marshal(map[string]string{"secret": key})
		for _, saved := range []string{key, string(asObject)} {
			if again, err := secrets.Parse(saved); again != key {
				t.Fatalf("%q saved as %q reads as %q, %v", key, saved, again, err)
			}
		}
	})
}
