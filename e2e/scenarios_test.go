package e2e

import (
	"net/url"
	"strings"
	"time"

	"github.com/calhook/calhook/internal/ops/deliver"
	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/testkit"
)

const accepted, duplicate = "200 accepted", "200 duplicate"

func header(name, value string) func(*gateway.Request) {
	return func(r *gateway.Request) {
		r.Header.Set(name, value)
		if value == "" {
			r.Header.Del(name)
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
		secret := p.vendor.ExampleSecret()
		for _, secrets := range [][]string{{secret, "whsec_b3RoZXI="}, {"whsec_b3RoZXI=", secret}} {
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
		p.base64 = true
		p.padTo(4194305)
		p.expect("413 too_large")
		p.padTo(4194304)
		p.expect(accepted)
	}},
	{"the most for a record, and for a message", "calberry", func(p *play) {
		for _, size := range []int{358400, 358401, 1048000, 1048576} {
			p.ID += "+"
			p.padTo(size)
			p.expect(accepted)
		}
	}},
	{"a body that outgrows a message once escaped", "calberry", func(p *play) {
		p.setData(`{"s":"` + strings.Repeat("\xef\xbf\xbf", 200_000) + `"}`)
		p.expect(accepted)
	}},
	{"no signature", "", func(p *play) { p.expect("400 missing_signature", header(p.vendor.Signing.Header, "")) }},
	{"a malformed signature", "", func(p *play) { p.expect("400 malformed_signature", header(p.vendor.Signing.Header, "sha256=00")) }},
	{"a forgery", "", func(p *play) {
		p.Secrets = []string{"whsec_guessed"}
		p.expect("400 bad_signature")
		p.Body = []byte("not JSON, but that must not be what is said")
		p.expect("400 bad_signature")
	}},
	{"the clock", "calberry calspark stripe standard slack", func(p *play) {
		p.At = time.Now().Add(-301 * time.Second)
		p.expect("400 stale_timestamp")
		p.At = time.Now().Add(320 * time.Second)
		p.expect("400 future_timestamp")
		p.At = time.Now().Add(300 * time.Second)
		p.expect(accepted)
	}},
	{"signed, but no object", "", func(p *play) {
		p.Body = []byte("7")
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

	{"two signatures", "calspark stripe standard", twoSignatures(accepted)},
	{"no test marker", "calspark stripe standard shopify", withData(`{"test":true}`)},
	{"no id", "calspark github shopify", func(p *play) { p.expect("400 invalid_event", header(p.vendor.ID.Header, "")) }},
	{"no type", "calspark github shopify", func(p *play) { p.expect(accepted, header(p.vendor.Type.Header, "")) }},
	{"distinct events with the same bytes", "github shopify", func(p *play) {
		p.expect(accepted)
		p.ID += "-new"
		p.expect(accepted)
	}},
	{"a ping", "github", func(p *play) { p.expect("200 test", header("X-GitHub-Event", "ping")) }},
	{"a form", "github", func(p *play) {
		want := p.Body
		p.Body = []byte("payload=" + url.QueryEscape(string(want)))
		request := testkit.Sign(p.vendor, p.Delivery)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		p.check(p.t, p.vendor, p.ID, gateway.Request{Body: want}, accepted, func() deliver.Reply { return p.post(p.vendor, request, true) })
	}},
	{"svix- headers", "standard", func(p *play) {
		p.expect(accepted, func(r *gateway.Request) {
			for _, name := range []string{"Id", "Timestamp", "Signature"} {
				r.Header.Set("Svix-"+name, r.Header.Get("Webhook-"+name))
				r.Header.Del("Webhook-" + name)
			}
		})
		p.expect(duplicate)
		p.expect("400 bad_signature", header("Webhook-Id", "another"))
	}},
	{"a handshake", "slack", func(p *play) {
		p.Body = []byte(`{"type":"url_verification","challenge":"a<b"}`)
		p.expect("200 test")
		for key, want := range map[string]string{p.Secrets[0]: "a<b", "whsec_guessed": ""} {
			p.Secrets = []string{key}
			if got := p.post(p.vendor, testkit.Sign(p.vendor, p.Delivery), false).Challenge; got != want {
				p.t.Errorf("the challenge came back as %q, want %q", got, want)
			}
		}
	}},
	{"a capture sent under a new id", "calspark", func(p *play) {
		p.expect(accepted)
		p.At = p.At.Add(time.Second)
		p.expect(duplicate) // its bytes are pinned too

		p.ID += "-new"
		p.expect("400 id_mismatch")
		p.expect("400 id_mismatch", func(r *gateway.Request) {
			r.Header.Set("CalSpark-Signature", "x=y, t=00"+strings.TrimPrefix(r.Header.Get("CalSpark-Signature"), "t="))
		})

		// Only the vendor can sign again, so this one is a real event that clashed.
		p.At = p.At.Add(time.Second)
		p.expect(accepted)
	}},
}
