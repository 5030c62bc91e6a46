package vendors

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/pkg/verify"
)

const calberryIDHeader = "Webhook-Id"

// Calberry signs an envelope that holds the event's id and type.
var Calberry = Vendor{
	Name:            "calberry",
	Title:           "Calberry",
	Scheme:          verify.Calberry,
	SignatureHeader: "Webhook-Signature",
	IDHeader:        calberryIDHeader,
	Secret:          secrets.Rule{Prefix: "whsec_", PreviousFor: time.Hour},
	Read:            readCalberry,
	Sample:          sampleCalberry,
	SampleType:      "booking.created",
}

func readCalberry(headers gateway.Headers, body []byte) (Event, error) {
	var e envelope
	if err := readObject(body, e.visit); err != nil {
		return Event{}, err
	}
	if e.id == "" {
		return Event{}, errors.New("event_id must be a non-empty JSON string, in quotes")
	}
	event, err := newEvent("event_id", e.id, e.eventType)
	if err != nil {
		return Event{}, err
	}
	event.Test = e.test
	switch header := strings.TrimSpace(headers.Get(calberryIDHeader)); {
	case e.eventType == "":
		return event, errors.New("type must be a non-empty string")
	case !isTimestamp(e.createdAt):
		return event, errors.New("created_at must be a timestamp such as 2026-10-13T12:00:00Z")
	case !e.hasData:
		return event, errors.New("data must be an object")
	case header != "" && header != strings.TrimSpace(e.id): // HTTP trims a header's value
		return event, fmt.Errorf("%w: %s is not the body's event_id", ErrIDMismatch, calberryIDHeader)
	}
	return event, nil
}

// An envelope keeps the last value of each key, as JavaScript does.
type envelope struct {
	id, eventType, createdAt string
	hasData, test            bool
}

func (e *envelope) visit(d *jsontext.Decoder, name string) (err error) {
	switch name {
	case "event_id":
		e.id, err = readString(d)
	case "type":
		e.eventType, err = readString(d)
	case "created_at":
		e.createdAt, err = readString(d)
	case "data":
		e.hasData, e.test = d.PeekKind() == '{', false
		if e.hasData {
			return readMembers(d, e.visitData)
		}
		fallthrough
	default:
		err = skip(d, name)
	}
	return err
}

func (e *envelope) visitData(d *jsontext.Decoder, name string) error {
	if name == "test" {
		e.test = d.PeekKind() == 't'
	}
	return skip(d, name)
}

// isTimestamp takes ISO 8601's usual spellings. Nothing depends on the value,
// so a spelling is no reason to lose a signed event.
func isTimestamp(s string) bool {
	s = strings.Replace(strings.ToUpper(strings.TrimSpace(s)), " ", "T", 1)
	return slices.ContainsFunc([]string{"Z07:00", "Z0700", "Z07", ""}, func(zone string) bool {
		_, err := time.Parse("2006-01-02T15:04:05"+zone, s)
		return err == nil
	})
}

func sampleCalberry(e Event, at time.Time) []byte {
	marker := ""
	if e.Test {
		marker = `"test":true,`
	}
	return fmt.Appendf(nil, `{"event_id":%s,"type":%s,"created_at":"%s","data":{%s"schema_version":1,"note":"A sample made by calhook"}}`,
		quote(e.ID), quote(e.Type), at.UTC().Format("2006-01-02T15:04:05.000Z"), marker)
}
