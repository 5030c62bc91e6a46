package diagnose_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/calhook/calhook/internal/ops/diagnose"
	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/verify"
)

const (
	secret  = "whsec_a2V5IQ==" // "key!"
	compact = `{"a":[1,2],"s":"ë"}`
	pretty  = "{\n  \"a\": [\n    1,\n    2\n  ],\n  \"s\": \"ë\"\n}"
)

var at = time.Unix(1791892800, 0)

func causes(v vendors.Vendor, c diagnose.Capture) string {
	var names []string
	c.Tolerance = 5 * time.Minute
	for _, f := range diagnose.Explain(v, c) {
		names = append(names, f.Cause)
	}
	return strings.Join(names, " ")
}

func TestAccidents(t *testing.T) {
	for _, c := range []struct{ signed, signedWith, captured, held, want string }{
		{compact, secret, compact, secret, ""},
		{compact, secret, compact + "\r\n", secret, "newline_added"},
		{compact + "\n", secret, compact, secret, "newline_lost"},
		{compact + "\n", secret, compact + "\r\n", secret, "crlf"},
		{strings.ReplaceAll(pretty, "\n", "\r\n"), secret, pretty, secret, "crlf"},
		{compact, secret, pretty, secret, "reformatted"},
		{pretty, secret, compact, secret, "reformatted"},
		{compact, secret, `{"a": [1, 2], "s": "\u00eb"}`, secret, "reformatted"},
		{`{"a": [1, 2], "s": "ë"}`, secret, compact, secret, "reformatted"},
		{pretty + "\n", secret, compact, secret, "reformatted newline_lost"},
		{compact, secret, "\uFEFF" + compact, secret, "byte_order_mark"},
		{compact, secret, base64.StdEncoding.EncodeToString([]byte(compact)) + "\n", secret, "base64"},
		{compact, secret, strconv.Quote(compact), secret, "quoted"},
		{compact, secret, compact, "a2V5IQ==", "secret_prefix"},
		{compact, "a2V5IQ==", compact, secret, "secret_prefix"},
		{compact, "key!", compact, secret, "secret_decoded"},
		{compact, secret, compact + "\n", "key!", "newline_added secret_decoded"},
		{compact, secret, compact, "whsec_other", "unknown"},
	} {
		capture := diagnose.Capture{Header: calberry(verify.Sign([]byte(c.signed), at, c.signedWith)), Body: []byte(c.captured), Keys: []diagnose.Key{{Secret: c.held}}, At: at}
		if got := causes(vendors.Calberry, capture); got != c.want {
			t.Errorf("%q captured as %q: got %q, want %q", c.signed, c.captured, got, c.want)
		}
	}
}

// Indenting these 8 KB would make tens of megabytes.
func TestDeepNestingIsNotIndented(t *testing.T) {
	body := strings.Repeat("[", 2000) + strings.Repeat("0,", 2000) + "0" + strings.Repeat("]", 2000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := causes(vendors.Calberry, diagnose.Capture{Header: calberry(verify.Sign(nil, at, secret)), Body: []byte(body), Keys: []diagnose.Key{{Secret: secret}}, At: at})
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; got != "unknown" || allocated > 32<<20 {
		t.Errorf("got %q, after allocating %d bytes", got, allocated)
	}
}

func TestHeaders(t *testing.T) {
	one, two := verify.Sign([]byte(compact), at, secret), verify.Sign([]byte(compact), at, "whsec_other", secret)
	for _, c := range []struct {
		vendor       vendors.Vendor
		header, want string
	}{
		{vendors.Calberry, " webhook-signature: " + one + "\r\n", ""},
		{vendors.CalSpark, two, ""},
		{vendors.Calberry, two, "header other_vendor"},
		{vendors.Calberry, "CalSpark-Signature: " + two, "other_vendor"},
		{vendors.CalSpark, "Webhook-Signature: " + one, "other_vendor"},
		{vendors.CalSpark, "sha256=00", "header"},
		{vendors.Calberry, verify.Sign([]byte(compact), at.Add(301*time.Second), secret), "clock"},
	} {
		if got := causes(c.vendor, diagnose.Capture{Header: diagnose.Headers(c.vendor, []string{c.header}), Body: []byte(compact), Keys: []diagnose.Key{{Secret: secret}}, At: at}); got != c.want {
			t.Errorf("%s, %q: got %q, want %q", c.vendor.Name, c.header, got, c.want)
		}
	}
}

func TestKeysAsOfTheArrival(t *testing.T) {
	version := func(key string, stored time.Duration) secrets.Version {
		return secrets.Version{Key: key, Created: at.Add(stored)}
	}
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		pair secrets.Pair
		want string
	}{
		"current":             {secrets.Pair{Current: version(secret, -day)}, ""},
		"stored later":        {secrets.Pair{Current: version(secret, time.Minute)}, "secret_not_yet_stored"},
		"current at the time": {secrets.Pair{Current: version("new", day), Previous: version(secret, -day)}, ""},
		"in its period":       {secrets.Pair{Current: version("new", -59*time.Minute), Previous: version(secret, -day)}, ""},
		"past its period":     {secrets.Pair{Current: version("new", -61*time.Minute), Previous: version(secret, -day)}, "secret_expired"},
		"corrected":           {secrets.Pair{Current: version("new", -time.Minute), Previous: version(secret, -2*time.Minute)}, "secret_expired"},
		"stored again later":  {secrets.Pair{Current: version(secret, day), Previous: version(secret, -day)}, ""},
	} {
		keys := diagnose.KeysAt(vendors.Calberry.Secret, c.pair, at)
		capture := diagnose.Capture{Header: calberry(verify.Sign([]byte(compact), at, secret)), Body: []byte(compact), Keys: keys, At: at}
		if got := causes(vendors.Calberry, capture); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func calberry(signature string) http.Header {
	return diagnose.Headers(vendors.Calberry, []string{signature})
}

func TestAStandardSecretThatWasNotDecoded(t *testing.T) {
	h, format := http.Header{"Webhook-Id": {"a"}}, vendors.Standard.Signing
	format.Base64Key = false
	testkit.Check(t, format.Sign(h, []byte(compact), at, secret))
	if got := causes(vendors.Standard, diagnose.Capture{Header: h, Body: []byte(compact), Keys: []diagnose.Key{{Secret: secret}}, At: at}); got != "secret_decoded" {
		t.Errorf("got %q", got)
	}
}

func TestADescriptionThatLacksThePrefix(t *testing.T) {
	v, err := vendors.New(vendors.Spec{Name: "acme", SignatureHeader: "X-Sig", SignatureFormat: "hex"})
	if err != nil {
		t.Fatal(err)
	}
	header := diagnose.Headers(v, []string{"sha256=" + strings.Repeat("0", 64)})
	if got := fmt.Sprint(diagnose.Explain(v, diagnose.Capture{Header: header})); !strings.Contains(got, "signature_ keys in calhook.toml") {
		t.Errorf("got %s", got)
	}
}
