package file_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/internal/vendors/file"
)

const good = `# Ours.
[vendors.stripe]
visibility_seconds = 60

[vendors.calspark-uk]
preset = " CalSpark"

[vendors.acme]
signature_header = "X-Acme-Signature"
signature_format = "hex"
signature_prefix = "HMAC "
id = "body:/event/id"
`

func TestAsPeopleSaveIt(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(good)
	const want = `[{"name":"stripe","visibility_seconds":60} {"name":"calspark-uk","preset":"CalSpark"} ` +
		`{"name":"acme","signature_header":"X-Acme-Signature","signature_format":"hex","signature_prefix":"HMAC ","id":"body:/event/id"}]`
	for _, text := range []string{good, "\uFEFF" + strings.ReplaceAll(good, "\n", "\r\n"), utf16} {
		list, err := file.Parse([]byte(text))
		var specs []vendors.Spec
		for _, v := range list {
			specs = append(specs, v.Spec)
		}
		if got := fmt.Sprint(specs); got != want || err != nil {
			t.Errorf("got %s, %v", got, err)
		}
	}
}

const acme = "[vendors.acme]\nsignature_header = \"X-Sig\"\nsignature_format = \"hex\"\n"

var mistakes = map[string]string{
	"[vendors.slack]\nforward = \"https://example.com\"": "line 2: forward must be true or false",
	"[vendors.slack]\nforward = true\nmax_receives = 5":  "line 3: max_receives is for a consumer of your own",
	"[vendors.slack]\nforward_concurrency = 1":           "from 2 to 1000",
	"":                                                                 "names no vendor",
	"\n[vendor.stripe]":                                                `line 2: unknown key "vendor": each vendor is a table, as in [vendors.stripe]`,
	"[[vendors]]\nname = \"stripe\"":                                   "line 1: each vendor is a table of its own",
	"vendors = [\"stripe\"]":                                           "line 1: each vendor is a table of its own",
	"[vendors]\nstripe = true":                                         "line 2: a vendor is a table: write [vendors.stripe]",
	"[vendors.a]\npreset = stripe":                                     "line 2: ",
	"[vendors.a]\npreset = “stripe”":                                   "with straight quotes",
	"[vendors.stripe]\n[vendors.stripe]":                               "line 2: ",
	"[vendors.stripe]\n\nmax_recives = 3":                              `line 3: unknown key "max_recives"; did you mean max_receives?`,
	"[vendors.a]\nheader = \"X\"":                                      "did you mean signature_header?",
	"[vendors.a]\nPreset = \"stripe\"":                                 "did you mean preset?",
	"[vendors.stripe]\nmax_receives = 0":                               "line 2: max_receives must be a whole number from 1 to 1000",
	"[vendors.stripe]\nvisibility_seconds = \"60\"":                    "with no quotes",
	"[vendors.a]\npreset = \"strpe\"":                                  `line 2: there is no preset "strpe"; did you mean "stripe"?`,
	"\n\n[vendors.twilio]":                                             `line 3: there is no preset "twilio", so this vendor needs preset, or signature_header`,
	"[vendors.Stripe]":                                                 `line 1: "Stripe" is not a vendor's name`,
	"[vendors.a123456789012345678901234]":                              "1 to 24",
	"[vendors.pin]\npreset = \"stripe\"":                               `calhook uses the name "pin"`,
	"[vendors.cal-spark]\npreset = \"stripe\"":                         "line 1: cal-spark would have the resources of calspark",
	"[vendors.calberry]\npreset = \"stripe\"":                          "always its own preset",
	"[vendors.acme]\nsignature_header = \"X-Sig\"":                     "line 1: signature_format is \"\"; the choices are hex, base64, timestamped",
	"[vendors.acme]\nsignature_header = \"X-Sig:\"":                    "line 2: signature_header must be a header's name alone",
	acme + "preset = \"github\"":                                       "line 4: a preset already says how",
	acme + "id = \"event.id\"":                                         `line 4: id is "event.id": want "header:NAME", or "body:" and a JSON pointer`,
	acme + "id = \"body:id\"":                                          `such as "body:/event/id"`,
	acme + "id = \"header:x-sig\"":                                     "cannot be the signature",
	acme + "id = \"body:/a\"\ntype = \"body:/a\"":                      "would be duplicates",
	"[vendors.slack]\n[vendors.sl-ack]\npreset = \"slack\"":            "line 2: sl-ack and slack would share",
	"[vendors.slack-dead]\npreset = \"slack\"\n[vendors.slack]":        "line 3: slack and slack-dead would share",
	"[vendors.slack]\n[vendors.slack-dead-letter]\npreset = \"slack\"": "would share",
}

func TestMistakes(t *testing.T) {
	for text, want := range mistakes {
		if _, err := file.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestTheMostVendors(t *testing.T) {
	var text strings.Builder
	for i := range 21 {
		fmt.Fprintf(&text, "[vendors.v%d]\npreset = \"stripe\"\n", i)
	}
	if _, err := file.Parse([]byte(text.String())); err == nil || !strings.Contains(err.Error(), "line 41: a stack holds at most 20") {
		t.Errorf("got %v", err)
	}
}

// Whatever passes must survive the trip through a stack, and read its own sample.
func FuzzParse(f *testing.F) {
	f.Add(good)
	for text := range mistakes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		list, err := file.Parse([]byte(text))
		if (err == nil) == (list == nil) {
			t.Fatalf("got %d vendors and %v", len(list), err)
		}
		for _, v := range list {
			again, err := vendors.Parse(v.Spec.String())
			if err != nil || again.Spec != v.Spec {
				t.Fatalf("%s came back as %s, %v", v.Spec, again.Spec, err)
			}
			if v.Preview(vendors.Delivery{Event: vendors.Event{ID: "ev"}}).ID == "" {
				t.Fatalf("%s cannot read its own sample", v.Spec)
			}
		}
	})
}

func TestTheManualsExamples(t *testing.T) {
	page, err := os.ReadFile("../../../docs/new-vendor.md")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, block := range regexp.MustCompile("(?s)```toml(.*?)```").FindAllSubmatch(page, -1) {
		list, err := file.Parse(block[1])
		if err != nil {
			t.Error(err)
		}
		names = append(names, list.Names()...)
	}
	if got := strings.Join(names, " "); got != "stripe calspark-uk calcom calendly acme" {
		t.Errorf("got %s", got)
	}
}
