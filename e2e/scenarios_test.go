package e2e

import (
	"strings"
	"time"

	"github.com/calhook/calhook/internal/receiver/gateway"
)

const accepted, duplicate = "200 accepted", "200 duplicate"

func header(name, value string) func(*gateway.Request) {
	return func(r *gateway.Request) {
		r.Headers[name] = value
		if value == "" {
			delete(r.Headers, name)
		}
	}
}

func withData(data string) func(*play) {
	return func(p *play) {
		p.setData(data)
		p.expect(accepted)
	}
}

func withID(id, want string) func(*play) {
	return func(p *play) {
		p.ID = id
		p.setData("{}")
		p.expect(want)
	}
}

func twoSignatures(want string) func(*play) {
	return func(p *play) {
		for _, secrets := range [][]string{{secret, "whsec_other"}, {"whsec_other", secret}} {
			p.Secrets = secrets
			withID(p.ID+"+", want)(p)
		}
	}
}

// scenarios are what every way of running the functions must get right.
var scenarios = []struct {
	name, only string
	run        func(*play)
}{
	{"an event and its retry", "", func(p *play) {
		p.expect(accepted)
		if got := p.Record(p.vendor.Name, p.ID).Type; got != p.Type {
			p.t.Errorf("the type is %q", got)
		}
		p.At, p.Attempt = p.At.Add(time.Minute), 2
		p.expect(duplicate)
	}},
	{"base64", "", func(p *play) {
		p.base64 = true
		p.expect(accepted)
	}},
	{"text outside ASCII", "", withData(`{"name":"Zoë 日本 🎉"}`)},
	{"JSON that a parser would rewrite", "", withData(`{"s": "a<b&c", "n": 9007199254740993}`)},
	{"characters that SQS refuses", "", withData("{\"s\":\"\xef\xbf\xbf \xef\xbf\xbe\"}")},
	{"a body that ends in CRLF", "", func(p *play) {
		lf, crlf := []byte(string(p.Body)+"\n"), []byte(string(p.Body)+"\r\n")
		p.Body = lf
		p.expect("400 bad_signature", func(r *gateway.Request) { r.Body = crlf })
		p.Body = crlf
		p.expect(accepted)
	}},
	{"a long id", "", withID(strings.Repeat("i", 129), accepted)},
	{"an id with a space and a hash", "", withID("ev #1", accepted)},
	{"an id over the limit", "", withID(strings.Repeat("i", 257), "400 invalid_event")},
	{"a type too long to store", "", func(p *play) {
		p.Type = strings.Repeat("t", 2000)
		withID(p.ID, accepted)(p)
	}},
	{"the size limit", "", func(p *play) {
		p.padTo(358401)
		p.expect("413 too_large")
		p.padTo(358400)
		p.expect(accepted)
	}},
	{"no signature", "", func(p *play) { p.expect("400 missing_signature", header(p.vendor.SignatureHeader, "")) }},
	{"a malformed signature", "", func(p *play) { p.expect("400 malformed_signature", header(p.vendor.SignatureHeader, "sha256=00")) }},
	{"a forgery", "", func(p *play) {
		p.Secrets = []string{"whsec_guessed"}
		p.expect("400 bad_signature")
		p.Body = []byte("not JSON, but that must not be what is said")
		p.expect("400 bad_signature")
	}},
	{"the clock", "", func(p *play) {
		p.At = time.Now().Add(-301 * time.Second)
		p.expect("400 stale_timestamp")
		p.At = time.Now().Add(320 * time.Second)
		p.expect("400 future_timestamp")
		p.At = time.Now().Add(300 * time.Second)
		p.expect(accepted)
	}},
	{"signed, but no object", "", func(p *play) {
		p.Body = []byte("[]")
		p.expect("400 invalid_event")
	}},

	{"two signatures", "calberry", twoSignatures("400 malformed_signature")},
	{"a test event", "calberry", func(p *play) {
		p.setData(`{"test":true}`)
		p.expect("200 test")
		withData(`{"test":"true"}`)(p)
	}},
	{"an id header that disagrees", "calberry", func(p *play) { p.expect("400 id_mismatch", header("Webhook-Id", "other")) }},
	{"keys in another case", "calberry", func(p *play) {
		p.setData(`{},"Event_ID":"b"`)
		p.expect(accepted)
		p.expect(duplicate, header("Webhook-Id", ""))
	}},

	{"two signatures", "calspark", twoSignatures(accepted)},
	{"no test marker", "calspark", withData(`{"test":true}`)},
	{"no id", "calspark", func(p *play) { p.expect("400 invalid_event", header("CalSpark-Event-Id", "")) }},
	{"no type", "calspark", func(p *play) { p.expect(accepted, header("CalSpark-Event-Type", "")) }},
	{"a capture sent under a new id", "calspark", func(p *play) {
		p.expect(accepted)
		p.At = p.At.Add(time.Second)
		p.expect(duplicate) // its bytes are pinned too

		p.ID += "-new"
		p.expect("400 id_mismatch")
		p.expect("400 id_mismatch", func(r *gateway.Request) {
			r.Headers["CalSpark-Signature"] = "x=y, t=00" + strings.TrimPrefix(r.Headers["CalSpark-Signature"], "t=")
		})

		// Only the vendor can sign again, so this one is a real event that clashed.
		p.At = p.At.Add(time.Second)
		p.expect(accepted)
	}},
}
