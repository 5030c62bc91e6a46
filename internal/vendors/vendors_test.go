package vendors_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/calhook/calhook/internal/receiver/gateway"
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
		{with(`,"event_id":7`), plain, "event_id must be a non-empty JSON string"},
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
		got, err := vendors.Calberry.Read(nil, []byte(c.body))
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
		if _, err := vendors.CalSpark.Read(gateway.Headers{"calspark-event-id": "a"}, body); (err == nil) != isObject {
			t.Fatalf("is an object: %t, but CalSpark says %v", isObject, err)
		}
		event, err := vendors.Calberry.Read(nil, body)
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
