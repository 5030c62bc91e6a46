package vendors

import (
	"strconv"
	"time"

	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/pkg/verify"
)

// A Delivery is one attempt to hand over an event, from the vendor's side.
type Delivery struct {
	Event
	Body    []byte // a sample if nil
	Attempt int    // the first if zero
	At      time.Time
	Secrets []string
}

// Request signs a delivery as the vendor would.
func (v Vendor) Request(d Delivery) gateway.Request {
	if d.Body == nil {
		if d.Type == "" {
			d.Type = v.SampleType
		}
		d.Body = v.Sample(d.Event, d.At)
	}
	headers := gateway.Headers{"Content-Type": "application/json"}
	set := func(name, value string) {
		if name != "" && value != "" {
			headers[name] = value
		}
	}
	set(v.SignatureHeader, verify.Sign(d.Body, d.At, d.Secrets...))
	set(v.IDHeader, d.ID)
	set(v.TypeHeader, d.Type)
	set(v.AttemptHeader, strconv.Itoa(max(d.Attempt, 1)))
	return gateway.Request{Headers: headers, Body: d.Body}
}

// IsTest reports whether the receiver would treat r as a test event, and so
// neither store nor queue it.
func (v Vendor) IsTest(r gateway.Request) bool {
	event, err := v.Read(r.Headers, r.Body)
	return err == nil && event.Test
}
