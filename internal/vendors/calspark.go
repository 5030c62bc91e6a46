package vendors

import (
	"fmt"
	"strings"
	"time"

	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/pkg/verify"
)

const (
	calsparkIDHeader   = "CalSpark-Event-Id"
	calsparkTypeHeader = "CalSpark-Event-Type"
)

// CalSpark gives the id and type in unsigned headers. It documents none of the
// body's fields and no marker for a test event, so none is read.
var CalSpark = Vendor{
	Name:            "calspark",
	Title:           "CalSpark",
	Scheme:          verify.CalSpark,
	SignatureHeader: "CalSpark-Signature",
	IDHeader:        calsparkIDHeader,
	TypeHeader:      calsparkTypeHeader,
	AttemptHeader:   "CalSpark-Delivery-Attempt",
	UnsignedID:      true,
	Secret:          secrets.Rule{PreviousFor: 24 * time.Hour},
	Read:            readCalSpark,
	Sample:          sampleCalSpark,
	SampleType:      "job.completed",
}

func readCalSpark(headers gateway.Headers, body []byte) (Event, error) {
	event, err := newEvent("the "+calsparkIDHeader+" header",
		strings.TrimSpace(headers.Get(calsparkIDHeader)), strings.TrimSpace(headers.Get(calsparkTypeHeader)))
	if err != nil {
		return Event{}, err
	}
	return event, readObject(body, skip)
}

// The id is in the body only so that two samples in one second differ.
func sampleCalSpark(e Event, _ time.Time) []byte {
	return fmt.Appendf(nil, `{"note":"A sample made by calhook","sample":%s}`, quote(e.ID))
}
