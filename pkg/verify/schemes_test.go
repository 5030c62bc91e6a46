package verify_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/calhook/calhook/pkg/verify"
)

func headersOf(lines ...string) http.Header {
	h := http.Header{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		h.Set(name, value)
	}
	return h
}

// The vendors' published vectors. Stripe's was made with its SDK, and Shopify's,
// which has none, is GitHub's in base64.
var vectors = []struct {
	scheme       verify.Scheme
	secret, body string
	at           int64
	headers      []string
}{
	{verify.Calberry, secret, body, 1791892800, []string{"Webhook-Signature: " + header}},
	{verify.CalSpark, secret, body, 1791892800, []string{"CalSpark-Signature: " + header}},
	{verify.Stripe, "whsec_calhook", `{"id":"evt_1","object":"event"}`, 1700000000,
		[]string{"Stripe-Signature: t=1700000000,v1=2ae882b58437fbeb9f51643bd039d43a58976c21b4065c975a85096a14d485de"}},
	{verify.GitHub, "It's a Secret to Everybody", "Hello, World!", 0,
		[]string{"X-Hub-Signature-256: sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}},
	{verify.Shopify, "It's a Secret to Everybody", "Hello, World!", 0,
		[]string{"X-Shopify-Hmac-Sha256: dXEH6g6yUJ/CESIczphLijdXC211hsIsRvQ3nIsEPhc="}},
	{verify.Standard, "whsec_plJ3nmyCDGBKInavdOK15jsl", `{"event_type":"ping","data":{"success":true}}`, 1731705121, []string{
		"Webhook-Signature: v1,rAvfW3dJ/X/qxhsaXPOyyCGmRKsaKWcsNccKXlIktD0=", "Webhook-Id: msg_loFOjxBNrRLzqYUf", "Webhook-Timestamp: 1731705121"}},
	{verify.Slack, "8f742231b10e8888abcd99yyyzzz85a5",
		"token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V&channel_name=foobar&user_id=U2CERLKJA" +
			"&user_name=roadrunner&command=%2Fwebhook-collect&text=&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700885554" +
			"%2F96rGlfmibIGlgcZRskXaIFfN&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c", 1531420618, []string{
			"X-Slack-Signature: v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503", "X-Slack-Request-Timestamp: 1531420618"}},
}

func TestEverySchemesVector(t *testing.T) {
	for _, v := range vectors {
		at, h := time.Unix(v.at, 0), headersOf(v.headers...)
		check := func(what string, want error, h http.Header, body string, now time.Time, secrets ...string) {
			t.Helper()
			if err := v.scheme.VerifyRequest(h, []byte(body), now, verify.DefaultTolerance, secrets...); !errors.Is(err, want) {
				t.Errorf("%s, %s: got %v, want %v", v.headers[0], what, err, want)
			}
		}
		check("as published", nil, h, v.body, at, "whsec_b3RoZXI=", v.secret)
		check("another body", verify.ErrMismatch, h, v.body+"\n", at, v.secret)
		check("another secret", verify.ErrMismatch, h, v.body, at, "whsec_b3RoZXI=")
		check("blank secrets", verify.ErrNoSecret, h, v.body, at, "", " \n")
		check("no headers", verify.ErrMissing, nil, v.body, at, v.secret)
		if v.at == 0 {
			check("years later", nil, h, v.body, at.AddDate(50, 0, 0), v.secret)
		} else {
			check("too late", verify.ErrStale, h, v.body, at.Add(301*time.Second), v.secret)
			check("too soon", verify.ErrFuture, h, v.body, at.Add(-301*time.Second), v.secret)
		}
		for _, line := range v.headers[1:] {
			name, value, _ := strings.Cut(line, ": ")
			changed := h.Clone()
			changed.Set(name, value[:len(value)-1]+"0")
			check("another "+name, verify.ErrMismatch, changed, v.body, at, v.secret)
			changed.Del(name)
			check("no "+name, verify.ErrMalformed, changed, v.body, at, v.secret)
		}

		signed := headersOf(v.headers[1:]...)
		err := v.scheme.Format().Sign(signed, []byte(v.body), at, v.secret)
		if name, want, _ := strings.Cut(v.headers[0], ": "); err != nil || signed.Get(name) != want {
			t.Errorf("signed as %v, %v; want %s", signed, err, want)
		}
	}
}

func TestStandardHeaders(t *testing.T) {
	const mac, id, at = "v1,rAvfW3dJ/X/qxhsaXPOyyCGmRKsaKWcsNccKXlIktD0=", "-id: msg_loFOjxBNrRLzqYUf", "-timestamp: 1731705121"
	v := vectors[5]
	for _, c := range []struct {
		want  error
		lines []string
	}{
		{nil, []string{"svix-signature: " + mac, "svix" + id, "svix" + at}},
		{nil, []string{"webhook-signature: v1a,AAAA v1,short  " + mac, "webhook" + id, "webhook" + at}},
		{verify.ErrMalformed, []string{"webhook-signature: v2" + mac[2:], "webhook" + id, "webhook" + at}},
		// An id under the other naming is never the one that was checked.
		{verify.ErrMismatch, []string{"webhook-signature: " + mac, "webhook-id: other", "svix" + id, "webhook" + at}},
		{verify.ErrMalformed, []string{"svix-signature: " + mac, "webhook" + id, "svix" + at}},
	} {
		if err := verify.Standard.VerifyRequest(headersOf(c.lines...), []byte(v.body), time.Unix(v.at, 0), 0, v.secret); !errors.Is(err, c.want) {
			t.Errorf("%q: got %v, want %v", c.lines, err, c.want)
		}
	}
}

func TestUnusableSchemes(t *testing.T) {
	for _, scheme := range []verify.Scheme{99, -1, verify.Standard, verify.Slack} {
		if err := scheme.Verify([]byte(body), header, signedAt, 0, secret); !errors.Is(err, verify.ErrScheme) {
			t.Errorf("scheme %d: got %v", scheme, err)
		}
	}
	if err := verify.Calberry.Verify([]byte(body), verify.Sign([]byte(body), signedAt, "  "), signedAt, 0, "  "); !errors.Is(err, verify.ErrNoSecret) {
		t.Errorf("a secret of spaces: got %v", err)
	}
}

// Whatever the headers say, only the real digest passes.
func FuzzEveryScheme(f *testing.F) {
	for i, v := range vectors {
		_, value, _ := strings.Cut(v.headers[0], ": ")
		f.Add(uint8(i), value, "1731705121", "msg_loFOjxBNrRLzqYUf")
	}
	f.Fuzz(func(t *testing.T, which uint8, signature, at, id string) {
		v := vectors[int(which)%len(vectors)]
		format := v.scheme.Format()
		sig, err := format.Parse(headersOf(format.Header+": "+signature, format.TimeHeader+": "+at, format.IDHeader+": "+id))
		if err != nil || !sig.Matches([]byte(v.body), v.secret) {
			return
		}
		want := v.headers[0][len(v.headers[0])-40 : len(v.headers[0])-2]
		bare := strings.NewReplacer("\r", "", "\n", "").Replace(strings.ToLower(signature))
		if sig.Timestamp != v.at || !strings.Contains(bare, strings.ToLower(want)) {
			t.Errorf("%q at %q passed", signature, at)
		}
	})
}

func TestMiddleware(t *testing.T) {
	good := verify.Middleware{Scheme: verify.Stripe, Secrets: []string{"whsec_new", secret}, MaxBody: 10}
	for name, c := range map[string]struct {
		middleware verify.Middleware
		body, key  string
		age        time.Duration
		want       int
	}{
		"signed":    {good, "0123456789", secret, 0, 200},
		"forged":    {good, "{}", "whsec_guessed", 0, 400},
		"stale":     {good, "{}", secret, time.Hour, 400},
		"too large": {good, "0123456789+", secret, 0, 413},
		"no secret": {verify.Middleware{Scheme: verify.Stripe, Secrets: []string{""}}, "{}", "", 0, 500},
		"no scheme": {verify.Middleware{Secrets: []string{secret}}, "{}", secret, 0, 500},
	} {
		for _, length := range []int{len(c.body), -1} {
			var seen string
			r, w := httptest.NewRequest("POST", "/", strings.NewReader(c.body)), httptest.NewRecorder()
			r.ContentLength = int64(length)
			r.Header.Set("Stripe-Signature", verify.Sign([]byte(c.body), time.Now().Add(-c.age), c.key))
			c.middleware.Wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				data, _ := io.ReadAll(r.Body)
				seen = string(data)
			})).ServeHTTP(w, r)
			if w.Code != c.want || (seen == c.body) != (c.want == 200) {
				t.Errorf("%s: got %d, and the handler saw %q", name, w.Code, seen)
			}
		}
	}
}

func TestOnlyTheStandardLibrary(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", ".").Output()
	if got := strings.TrimSpace(string(out)); err != nil || got != "github.com/calhook/calhook/pkg/verify" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestFormatThatSignsWhatItCannotRead(t *testing.T) {
	for _, before := range []string{"{time}.", "{id}."} {
		f := verify.Format{Header: "X-Sig", Before: before}
		h := http.Header{"X-Sig": {strings.Repeat("0", 64)}}
		if err := f.VerifyRequest(h, nil, time.Now(), time.Minute, "key"); !errors.Is(err, verify.ErrScheme) {
			t.Errorf("verifying %s: got %v", before, err)
		}
		if err := f.Sign(h, nil, time.Now(), "key"); !errors.Is(err, verify.ErrScheme) {
			t.Errorf("signing %s: got %v", before, err)
		}
	}
}
