package vendors_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

// with puts members after a valid envelope's, so that they are the ones that count.
func with(members string) string {
	return `{"event_id":"a","type":"t","created_at":"2026-10-13T12:00:00.000Z","data":{}` + members + `}`
}

var (
	plain     = vendors.Event{ID: "a", Type: "t"}
	envelopes = []struct {
		body    string
		want    vendors.Event
		refusal string
	}{
		{" " + with("") + "\r\n", plain, ""},
		{with(`,"Event_ID":"b","new":[1,{"event_id":"c"}]`), plain, ""},
		{with(`,"event\u005fid":"Zo\u00eb 🎉"`), vendors.Event{ID: "Zoë 🎉", Type: "t"}, ""},
		{with(`,"data":{"cut":"\ud83c","n":1e999}`), plain, ""},
		{with(`,"data":{"test":true}`), vendors.Event{ID: "a", Type: "t", Test: true}, ""},
		{with(`,"data":{"test":true,"test":1}`), plain, ""},
		{with(`,"data":{"test":true},"data":{}`), plain, ""},
		{with(`,"data":{"Test":true,"in":{"test":true}},"test":true`), plain, ""},
		{with(`,"type":"a\u0000b"`), vendors.Event{ID: "a"}, ""},
		{with(`,"created_at":"2026-10-13 12:00:00+0200"`), plain, ""},
		{with(`,"event_id":""`), plain, "event_id"},
		{with(`,"event_id":7`), plain, "event_id must be a JSON string"},
		{with(`,"event_id":"a\nb"`), plain, "event_id"},
		{with(`,"event_id":"\ud800"`), plain, "event_id"},
		{with(`,"type":null`), plain, "type"},
		{with(`,"created_at":"2026-02-30T12:00:00Z"`), plain, "created_at"},
		{with(`,"created_at":1791892800`), plain, "created_at"},
		{with(`,"data":[]`), plain, "data"},
		{with(`,"data":null`), plain, "data"},
		{with(",\"s\":\"\xff\""), plain, "not UTF-8"},
		{with(",\"s\":\"\x01\""), plain, "not valid JSON"},
		{with(`,`), plain, "not valid JSON"},
		{with("") + "{}", plain, "more after"},
		{"\uFEFF" + with(""), plain, "byte order mark"},
		{with(`,"deep":` + strings.Repeat("[", 10000) + strings.Repeat("]", 10000)), plain, "10,000 deep"},
		{"null", plain, "not a JSON object"},
		{"", plain, "not a JSON object"},
	}
)

func TestCalberryEnvelope(t *testing.T) {
	for _, c := range envelopes {
		got, _, err := vendors.Calberry.Read(nil, []byte(c.body))
		if c.refusal == "" && (err != nil || got != c.want) {
			t.Errorf("%s: got %+v, %v", c.body, got, err)
		}
		if c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%.200s: got %v, want an error about %q", c.body, err, c.refusal)
		}
	}
}

// FuzzEnvelope holds the one-pass reader to encoding/json.
func FuzzEnvelope(f *testing.F) {
	for _, c := range envelopes {
		f.Add([]byte(c.body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var members, data map[string]json.RawMessage
		isObject := utf8.Valid(body) && json.Unmarshal(body, &members) == nil && members != nil
		if _, _, err := vendors.CalSpark.Read(http.Header{"Calspark-Event-Id": {"a"}}, body); (err == nil) != isObject {
			t.Fatalf("is an object: %t, but CalSpark says %v", isObject, err)
		}
		event, _, err := vendors.Calberry.Read(nil, body)
		if err != nil {
			return
		}
		var id string
		if !isObject || json.Unmarshal(members["event_id"], &id) != nil || json.Unmarshal(members["data"], &data) != nil || data == nil {
			t.Fatal("Calberry took what is no envelope")
		}
		if event.ID != id || event.Test != (string(data["test"]) == "true") {
			t.Fatalf("read %+v", event)
		}
	})
}

func described(s vendors.Spec) vendors.Vendor {
	s.Name, s.SignatureHeader, s.SignatureFormat = "acme", "X-Sig", cmp.Or(s.SignatureFormat, "hex")
	return testkit.Must(vendors.New(s))
}

func TestWhereEachVendorHasItsEvent(t *testing.T) {
	type event = vendors.Event
	const emptyHash = "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a" // of {}
	for _, c := range []struct {
		vendor        vendors.Vendor
		headers, body string
		want          event
		queued        string // if not the body; or the refusal, if there is no id
	}{
		{vendors.Stripe, "", `{"data":{"object":{"id":"pi_1","type":"card"}},"id":"evt_1","type":"a.b","livemode":false}`, event{ID: "evt_1", Type: "a.b"}, ""},
		{vendors.Stripe, "", `{"id":"evt_2","object":"v2.core.event","type":"v1.a.b"}`, event{ID: "evt_2", Type: "v1.a.b"}, ""},
		{vendors.Stripe, "", `{"type":"a.b"}`, event{}, "the body's id must be"},
		{vendors.GitHub, "X-GitHub-Delivery=d X-GitHub-Event=push", `{"a":"b+c"}`, event{ID: "d", Type: "push"}, ""},
		{vendors.GitHub, "X-GitHub-Delivery=d X-GitHub-Event=push", `payload=%7B%22a%22%3A%22b+%2B%C3%AB%22%7D`, event{ID: "d", Type: "push"}, `{"a":"b +ë"}`},
		{vendors.GitHub, "X-GitHub-Delivery=d X-GitHub-Event=ping", `{}`, event{ID: "d", Type: "ping", Test: true}, ""},
		{vendors.GitHub, "X-GitHub-Delivery=d", `payload=%zz`, event{}, "not a valid one"},
		{vendors.GitHub, "X-GitHub-Delivery=d", `payload=%FF`, event{}, "not UTF-8"},
		{vendors.GitHub, "X-GitHub-Event=push", `{}`, event{}, "the X-GitHub-Delivery header must be"},
		{vendors.Standard, "Webhook-Signature=s Webhook-Id=a Svix-Id=b", `{"type":"t"}`, event{ID: "a", Type: "t"}, ""},
		{vendors.Standard, "Svix-Signature=s Webhook-Id=a Svix-Id=b", `{"event_type":"t"}`, event{ID: "b", Type: "t"}, ""},
		{vendors.Shopify, "X-Shopify-Hmac-Sha256=s X-Shopify-Webhook-Id=w X-Shopify-Event-Id=e X-Shopify-Topic=t", `{"id":7}`, event{ID: "w", Type: "t"}, ""},
		{vendors.Shopify, "Shopify-Hmac-Sha256=s Shopify-Webhook-Id=w", `{}`, event{ID: "w"}, ""},
		{vendors.Slack, "", `{"type":"event_callback","event":{"type":"message"},"event_id":"Ev1"}`, event{ID: "Ev1", Type: "message"}, ""},
		{vendors.Slack, "", `{"type":"event_callback","event":{"type":"url_verification"},"event_id":"Ev1","challenge":"c"}`, event{ID: "Ev1", Type: "url_verification"}, ""},
		{vendors.Slack, "", `{"type":"url_verification","challenge":"c"}`, event{ID: "hash", Type: "url_verification", Test: true, Challenge: "c"}, ""},
		{vendors.Slack, "", `{"type":"app_rate_limited"}`, event{ID: "hash", Type: "app_rate_limited"}, ""},
		{vendors.Slack, "", `command=%2Fhello`, event{}, "not a JSON object"},
		{described(vendors.Spec{}), "", `{}`, event{ID: emptyHash}, ""},
		{described(vendors.Spec{ID: "body:/event/id", Type: "header:X-Kind"}), "X-Kind=k", `{"event":{"id":9007199254740993}}`, event{ID: "9007199254740993", Type: "k"}, ""},
		{described(vendors.Spec{ID: "body:/1/a~1b"}), "", `[{"a/b":"no"},{"a/b":"yes"}]`, event{ID: "yes"}, ""},
		{described(vendors.Spec{ID: "body:/event/id"}), "", `{"event":{"id":"a"},"event":{}}`, event{}, "the body's event/id must be"},
		{described(vendors.Spec{ID: "body:/id"}), "", `{"id":null}`, event{}, "the body's id must be"},
	} {
		h := http.Header{}
		for pair := range strings.FieldsSeq(c.headers) {
			name, value, _ := strings.Cut(pair, "=")
			h.Set(name, value)
		}
		if c.want.ID == "hash" {
			c.want.ID = fmt.Sprintf("%x", sha256.Sum256([]byte(c.body)))
		}
		got, body, err := c.vendor.Read(h, []byte(c.body))
		refused := err != nil && c.want.ID == "" && strings.Contains(err.Error(), c.queued)
		if got != c.want || (!refused && string(body) != cmp.Or(c.queued, c.body)) {
			t.Errorf("%s, %s: got %+v, %s, %v", c.vendor.Name, c.body, got, body, err)
		}
	}
}

func TestOnlyAnUnsignedIDWithASignedTimeIsPinned(t *testing.T) {
	var pinned []string
	for _, v := range append(slices.Clone(vendors.Presets),
		described(vendors.Spec{ID: "header:X-Id"}),
		described(vendors.Spec{SignatureFormat: "timestamped"}),
		described(vendors.Spec{SignatureFormat: "timestamped", ID: "header:X-Pinned"}),
	) {
		if v.Pinned() {
			pinned = append(pinned, v.ID.Header)
		}
	}
	if got := fmt.Sprint(pinned); got != "[CalSpark-Event-Id X-Pinned]" {
		t.Errorf("got %s", got)
	}
}

// FuzzPointer holds the one-pass reader to a walk over encoding/json's tree.
func FuzzPointer(f *testing.F) {
	f.Add(`{"a":[1,{"b":"x"}],"a":[0,{"b":2.50}]}`)
	f.Add(`{"a":{"1":{"b":"\u00eb"}}}`)
	v := described(vendors.Spec{ID: "body:/a/1/b"})
	f.Fuzz(func(t *testing.T, body string) {
		event, _, err := v.Read(nil, []byte(body))
		if err != nil {
			return
		}
		var node any
		d := json.NewDecoder(strings.NewReader(body))
		d.UseNumber()
		testkit.Check(t, d.Decode(&node))
		node = node.(map[string]any)["a"]
		if list, ok := node.([]any); ok {
			node = map[string]any{"1": list[1]}
		}
		if want := fmt.Sprint(node.(map[string]any)["1"].(map[string]any)["b"]); event.ID != want {
			t.Fatalf("got %q, want %q", event.ID, want)
		}
	})
}

func FuzzForm(f *testing.F) {
	f.Add(`{"a":"b+c&d=%20;"}`)
	h := http.Header{"X-Github-Delivery": {"d"}}
	f.Fuzz(func(t *testing.T, text string) {
		_, _, _ = vendors.GitHub.Read(h, []byte("payload="+text))
		_, _, asJSON := vendors.CalSpark.Read(http.Header{"Calspark-Event-Id": {"d"}}, []byte(text))
		_, body, err := vendors.GitHub.Read(h, []byte("payload="+url.QueryEscape(text)))
		if (err == nil) != (asJSON == nil) || (err == nil && string(body) != text) {
			t.Fatalf("got %q, %v", body, err)
		}
	})
}
