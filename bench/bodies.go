package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

// Neither vendor publishes its payloads, so bodies are made up: nested objects
// of ids, times, amounts, flags and prose. How well they compress decides part
// of the bill, and the cost section reports it.
var (
	words = strings.Fields(`account address agent amount answer appointment arrival balance booking branch calendar cancel
		channel city code comment company confirm consent contact country coupon currency customer date deposit detail device
		discount duration email estimate field form guest host hours invoice item job label language line link location meeting
		member message method mobile name note number offer order origin owner payment phone plan policy postal price priority
		provider quantity question quote reason reference region reminder repair request room schedule service slot source staff
		status street subject summary tax team time title total travel unit update value venue visit window zone`)
	random = sync.OnceValue(func() *rand.Rand { return rand.New(rand.NewPCG(*seed, 0)) })
)

func word() string { return words[random().IntN(len(words))] }

func uuid() string {
	r := random()
	return fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<16), r.IntN(1<<16), r.Int64N(1<<48))
}

func member(nest bool) string {
	switch r, name := random(), word(); r.IntN(8) {
	case 0:
		return fmt.Sprintf(`"%s_id":"%s"`, name, uuid())
	case 1:
		return fmt.Sprintf(`"%s_at":"%s"`, name, time.UnixMilli(1791892800000+r.Int64N(1e10)).UTC().Format(time.RFC3339Nano))
	case 2:
		return fmt.Sprintf(`"%s_%s":%d`, name, word(), r.IntN(100000))
	case 3:
		return fmt.Sprintf(`"has_%s":%t`, name, r.IntN(2) == 0)
	case 4:
		return fmt.Sprintf(`"%s":"%s %s, %s %s %s"`, name, word(), word(), word(), word(), word())
	case 5:
		if nest {
			return fmt.Sprintf(`"%s":{%s,%s,%s}`, name, member(false), member(false), member(false))
		}
	}
	return fmt.Sprintf(`"%s_%s":"%s"`, word(), word(), word())
}

// newBody is a Calberry envelope of exactly size bytes.
func newBody(size int, next func() string) (id string, body []byte) {
	id = uuid()
	head := fmt.Appendf(nil, `{"event_id":"%s","type":"booking.created","created_at":"2026-10-13T12:00:00.000Z"`, id)
	return id, withData(head, "data", size, next)
}

// bodyFor is newBody for any vendor.
func bodyFor(v vendors.Vendor, size int, next func() string) (id string, body []byte) {
	if v.Name == vendors.Calberry.Name {
		return newBody(size, next)
	}
	id = uuid()
	sample := v.Sample(vendors.Event{ID: id, Type: v.SampleType}, time.Now())
	return id, withData(bytes.TrimSuffix(sample, []byte("}")), "details", size, next)
}

// withData ends an open object with a member that brings it to exactly size bytes.
func withData(head []byte, name string, size int, next func() string) []byte {
	body := fmt.Appendf(head, `,"%s":{"schema_version":1`, name)
	for m := next(); len(body)+len(m)+len(",}}") <= size; m = next() {
		body = append(append(body, ','), m...)
	}
	return append(body, strings.Repeat(" ", size-len(body)-2)+"}}"...)
}

func typical() string { return member(true) }

// noise is random text, about the least compressible that real JSON gets.
func noise() string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	text := make([]byte, 64)
	for i := range text {
		text[i] = alphabet[random().IntN(len(alphabet))]
	}
	return fmt.Sprintf(`"%s":"%s"`, text[:4], text[4:])
}

// An event describes requests to make.
type event struct {
	size    int
	content func() string
	base64  bool
	form    bool // as GitHub sends by default
	forged  bool
}

var twoKB = event{size: 2048, content: typical}

// draw makes a request, and the JSON that should reach the queue.
func (e event) draw(v vendors.Vendor) (gateway.Request, []byte) {
	size := e.size
	if e.form {
		size = size * 5 / 8 // escaping makes it longer
	}
	id, json := bodyFor(v, size, e.content)
	d := vendors.Delivery{Event: vendors.Event{ID: id, Type: v.SampleType}, Body: json, At: time.Now(), Secrets: []string{v.ExampleSecret()}}
	if e.form {
		form := v.FormField + "=" + url.QueryEscape(string(json))
		spaces := e.size - len(form)
		json = append(json, strings.Repeat(" ", spaces)...)
		d.Body = []byte(form + strings.Repeat("+", spaces))
	}
	if e.forged {
		d.Secrets = []string{"whsec_guessed"}
	}
	r := testkit.Sign(v, d)
	r.ID = id[:16] // as long as API Gateway's
	return r, json
}

// encode sends a form as base64, as API Gateway does.
func (e event) encode(v vendors.Vendor, r gateway.Request) []byte {
	return r.Encode(v.Path(), time.Now(), e.base64 || e.form)
}

func (e event) payload(v vendors.Vendor) []byte {
	r, _ := e.draw(v)
	return e.encode(v, r)
}
