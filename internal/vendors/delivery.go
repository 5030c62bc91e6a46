package vendors

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/calhook/calhook/internal/receiver/gateway"
)

// A Delivery is one attempt to hand over an event, from the vendor's side.
type Delivery struct {
	Event
	Body    []byte // a sample if nil
	Attempt int    // the first if zero
	At      time.Time
	Secrets []string
}

// Sample makes up a body. It marks a test event, if the vendor can.
func (v Vendor) Sample(e Event, at time.Time) []byte {
	body := v.sample
	if e.Test {
		body = cmp.Or(v.testSample, body)
	}
	blanks := strings.NewReplacer("{id}", quote(e.ID), "{type}", quote(e.Type), "{time}", quote(at.UTC().Format("2006-01-02T15:04:05.000Z")))
	return []byte(blanks.Replace(body))
}

// Request signs a delivery as the vendor would.
func (v Vendor) Request(d Delivery) (gateway.Request, error) {
	request := v.unsigned(d)
	err := v.Signing.Sign(request.Header, request.Body, d.At, d.Secrets...)
	return request, err
}

// Preview is the event that the receiver would find in a delivery. It is the
// zero Event if the receiver would refuse it.
func (v Vendor) Preview(d Delivery) Event {
	request := v.unsigned(d)
	request.Header.Set(v.Signing.Header, "any") // it picks the naming of the rest
	event, _, err := v.Read(request.Header, request.Body)
	if err != nil {
		return Event{}
	}
	return event
}

func (v Vendor) unsigned(d Delivery) gateway.Request {
	if d.Body == nil {
		if d.Test {
			d.Type = cmp.Or(v.TestType, d.Type)
		}
		d.Type = cmp.Or(d.Type, v.SampleType)
		d.Body = v.Sample(d.Event, d.At)
	}
	header := http.Header{}
	for name, value := range map[string]string{
		"Content-Type":  "application/json",
		v.ID.Header:     d.ID,
		v.EchoHeader:    d.ID,
		v.Type.Header:   d.Type,
		v.AttemptHeader: strconv.Itoa(max(d.Attempt, 1)),
	} {
		if name != "" && value != "" {
			header.Set(name, value)
		}
	}
	return gateway.Request{Header: header, Body: d.Body}
}

func quote(s string) string {
	quoted, _ := jsontext.AppendQuote(nil, s) // invalid UTF-8 is replaced
	return string(quoted)
}
