package verify

import (
	"fmt"
	"net/http"
	"time"
)

// A Scheme is one vendor's way to sign.
type Scheme int

const (
	// Calberry reads Webhook-Signature, which must be exactly
	// "t=<seconds>,v1=<64 lower-case hex digits>".
	Calberry Scheme = iota
	// CalSpark reads CalSpark-Signature. The first numeric t counts, any v1 may
	// match, and spaces and unknown parts are ignored.
	CalSpark
	// Stripe reads Stripe-Signature, as CalSpark does its header.
	Stripe
	// GitHub reads X-Hub-Signature-256. It signs no time.
	GitHub
	// Standard is Standard Webhooks, under webhook- or svix- headers.
	Standard
	// Shopify reads X-Shopify-Hmac-Sha256. It signs no time.
	Shopify
	// Slack reads X-Slack-Signature and X-Slack-Request-Timestamp.
	Slack
)

var formats = [...]Format{
	Calberry: {Header: "Webhook-Signature", Syntax: StrictPairs, Before: "{time}."},
	CalSpark: {Header: "CalSpark-Signature", Syntax: Pairs, Before: "{time}."},
	Stripe:   {Header: "Stripe-Signature", Syntax: Pairs, Before: "{time}."},
	GitHub:   {Header: "X-Hub-Signature-256", Prefix: "sha256="},
	Standard: {
		Header: "Webhook-Signature", TimeHeader: "Webhook-Timestamp", IDHeader: "Webhook-Id", Rename: [2]string{"Webhook-", "Svix-"},
		Syntax: List, Prefix: "v1,", Base64: true, Base64Key: true, Before: "{id}.{time}.",
	},
	Shopify: {Header: "X-Shopify-Hmac-Sha256", Rename: [2]string{"X-Shopify-", "Shopify-"}, Base64: true},
	Slack:   {Header: "X-Slack-Signature", TimeHeader: "X-Slack-Request-Timestamp", Prefix: "v0=", Before: "v0:{time}:"},
}

// Format is the scheme as data. An unknown scheme's gives [ErrScheme] when used.
func (s Scheme) Format() Format { return *s.format() }

func (s Scheme) format() *Format {
	if s < 0 || int(s) >= len(formats) {
		return &Format{}
	}
	return &formats[s]
}

// VerifyRequest checks the headers' form, then their timestamp, then that one
// of the secrets signed body.
func (s Scheme) VerifyRequest(h http.Header, body []byte, now time.Time, tolerance time.Duration, secrets ...string) error {
	return s.Format().VerifyRequest(h, body, now, tolerance, secrets...)
}

// Verify is VerifyRequest for a scheme that needs only the signature header's
// value, which is all but Standard and Slack.
func (s Scheme) Verify(body []byte, header string, now time.Time, tolerance time.Duration, secrets ...string) error {
	sig, err := s.Parse(header)
	if err != nil {
		return err
	}
	return sig.verify(body, now, tolerance, secrets)
}

// Parse reads a signature header's value. The error never quotes it.
func (s Scheme) Parse(header string) (Signature, error) {
	f := s.format()
	if f.TimeHeader != "" {
		return Signature{}, fmt.Errorf("%w: it has more headers than one, so use VerifyRequest", ErrScheme)
	}
	return f.parse(header)
}

// Sign returns the header of Calberry, CalSpark or Stripe for body at the given
// time, with one v1 for each secret. Calberry sends only one. For the other
// schemes, see [Format.Sign].
func Sign(body []byte, at time.Time, secrets ...string) string {
	keys := make([][]byte, len(secrets))
	for i, secret := range secrets {
		keys[i] = []byte(secret)
	}
	return Signature{Timestamp: at.Unix()}.write(body, keys)
}
