package vendors

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/pkg/verify"
)

const (
	day = 24 * time.Hour
	// usualDeadline is also the most that any vendor is kept waiting.
	usualDeadline = 10 * time.Second

	// The id is in every sample, so that two in one second differ.
	plainSample = `{"note":"A sample made by calhook","sample":{id}}`
)

// Presets are the vendors that need only a name. Default is the list of a stack
// with no calhook.toml.
var (
	Presets = List{Calberry, CalSpark, Stripe, GitHub, Standard, Shopify, Slack}
	Default = List{Calberry, CalSpark}
)

// Calberry signs an envelope that holds the event's id and type.
var Calberry = preset(Vendor{
	Name:       "calberry",
	Title:      "Calberry",
	Signing:    verify.Calberry.Format(),
	ID:         Field{Pointer: "/event_id"},
	Type:       Field{Pointer: "/type"},
	EchoHeader: "Webhook-Id",
	Deadline:   usualDeadline,
	Secret:     secrets.Rule{Prefix: "whsec_", PreviousFor: time.Hour},
	finish:     finishCalberry,
	pointers:   []string{"/created_at", "/data", "/data/test"},
	SampleType: "booking.created",
	sample:     `{"event_id":{id},"type":{type},"created_at":{time},"data":{"schema_version":1,"note":"A sample made by calhook"}}`,
	testSample: `{"event_id":{id},"type":{type},"created_at":{time},"data":{"test":true,"schema_version":1,"note":"A sample made by calhook"}}`,
})

// CalSpark gives the id and type in unsigned headers. It documents none of the
// body's fields and no marker for a test event, so none is read.
var CalSpark = preset(Vendor{
	Name:          "calspark",
	Title:         "CalSpark",
	Signing:       verify.CalSpark.Format(),
	ID:            Field{Header: "CalSpark-Event-Id"},
	Type:          Field{Header: "CalSpark-Event-Type"},
	AttemptHeader: "CalSpark-Delivery-Attempt",
	UnmarkedTest:  "customer.updated",
	Deadline:      usualDeadline,
	Secret:        secrets.Rule{PreviousFor: day},
	SampleType:    "job.completed",
	sample:        plainSample,
})

// Stripe has the id and type at the top of both snapshot and thin events. An
// event from test mode is a real event.
var Stripe = preset(Vendor{
	Name:       "stripe",
	Title:      "Stripe",
	Signing:    verify.Stripe.Format(),
	ID:         Field{Pointer: "/id"},
	Type:       Field{Pointer: "/type"},
	Deadline:   usualDeadline,
	Secret:     secrets.Rule{Prefix: "whsec_", PreviousFor: day},
	SampleType: "payment_intent.succeeded",
	sample:     `{"id":{id},"object":"event","type":{type},"livemode":false,"data":{"object":{"note":"A sample made by calhook"}}}`,
})

// GitHub signs only the body, which by default is a form.
var GitHub = preset(Vendor{
	Name:       "github",
	Title:      "GitHub",
	Signing:    verify.GitHub.Format(),
	ID:         Field{Header: "X-GitHub-Delivery"},
	Type:       Field{Header: "X-GitHub-Event"},
	TestType:   "ping",
	FormField:  "payload",
	Deadline:   usualDeadline,
	Secret:     secrets.Rule{Phrases: true, PreviousFor: time.Hour},
	SampleType: "push",
	sample:     plainSample,
	testSample: plainSample,
})

// Standard is any sender of Standard Webhooks, Svix's customers among them.
var Standard = preset(Vendor{
	Name:       "standard",
	Title:      "Standard Webhooks",
	Signing:    verify.Standard.Format(),
	ID:         Field{Header: verify.Standard.Format().IDHeader},
	Type:       Field{Pointer: "/type"},
	Deadline:   usualDeadline,
	Secret:     secrets.Rule{Base64: true, PreviousFor: day},
	finish:     finishStandard,
	pointers:   []string{"/event_type"},
	SampleType: "user.created",
	sample:     `{"type":{type},"timestamp":{time},"data":{"note":"A sample made by calhook","sample":{id}}}`,
})

// Shopify signs only the body, and distinct events often share their bytes.
var Shopify = preset(Vendor{
	Name:       "shopify",
	Title:      "Shopify",
	Signing:    verify.Shopify.Format(),
	ID:         Field{Header: "X-Shopify-Webhook-Id"},
	Type:       Field{Header: "X-Shopify-Topic"},
	Deadline:   5 * time.Second,
	Secret:     secrets.Rule{PreviousFor: day},
	SampleType: "orders/create",
	sample:     plainSample,
})

// Slack is the Events API.
var Slack = preset(Vendor{
	Name:       "slack",
	Title:      "Slack",
	Signing:    verify.Slack.Format(),
	ID:         Field{Pointer: "/event_id"},
	Type:       Field{Pointer: "/type"},
	Deadline:   3 * time.Second,
	Secret:     secrets.Rule{PreviousFor: time.Hour},
	finish:     finishSlack,
	pointers:   []string{"/event/type", "/challenge"},
	SampleType: "app_mention",
	sample:     `{"type":"event_callback","event_id":{id},"event":{"type":{type},"text":"A sample made by calhook"}}`,
	testSample: `{"type":"url_verification","challenge":{id}}`,
})

func preset(v Vendor) Vendor {
	v.Spec = Spec{Name: v.Name}
	return v
}

func finishCalberry(e *Event, found values) error {
	e.Test = found.at("/data/test").kind == 't'
	switch {
	case found.at("/event_id").kind != '"':
		return errors.New("event_id must be a JSON string, in quotes")
	case found.at("/type").kind != '"' || e.Type == "":
		return errors.New("type must be a non-empty string")
	case !isTimestamp(found.at("/created_at").text):
		return errors.New("created_at must be a timestamp such as 2026-10-13T12:00:00Z")
	case found.at("/data").kind != '{':
		return errors.New("data must be an object")
	}
	return nil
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

// The standard only recommends "type", and Svix's own example has another name.
func finishStandard(e *Event, found values) error {
	if e.Type == "" {
		e.Type = found.at("/event_type").text
	}
	return nil
}

func finishSlack(e *Event, found values) error {
	switch e.Type {
	case "event_callback":
		e.Type = found.at("/event/type").text
	case "url_verification":
		e.Challenge = found.at("/challenge").text
		e.ID = hashOf(found.body)
		e.Test = true
	case "app_rate_limited": // it has no id, and says that events are being dropped
		e.ID = hashOf(found.body)
	}
	return nil
}
