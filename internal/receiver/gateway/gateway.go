// Package gateway reads and writes API Gateway's HTTP API payloads, format 2.0.
package gateway

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxBody is the largest decoded body. It fits Lambda's event even as base64.
const MaxBody = 4 << 20

// ErrTooLarge means that the body is over the limit.
var ErrTooLarge = errors.New("the body is over the limit")

// A Request is what the vendor sent.
type Request struct {
	ID     string // API Gateway's, as in its access log
	Header http.Header
	Body   []byte
}

// Decode reads a Lambda payload. The request shares no memory with it, and has
// its headers even if the body is refused.
func Decode(payload []byte, limit int) (Request, error) {
	var event struct {
		Headers map[string]string `json:"headers"`
		Body    string            `json:"body"`
		Base64  bool              `json:"isBase64Encoded"`
		Context struct {
			RequestID string `json:"requestId"`
		} `json:"requestContext"`
	}
	// The decoders' errors are dropped, since they quote the input.
	if json.Unmarshal(payload, &event, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) != nil {
		return Request{}, errors.New("the Lambda event is not an HTTP API payload, format 2.0")
	}
	r := Request{ID: event.Context.RequestID, Header: make(http.Header, len(event.Headers))}
	for name, value := range event.Headers {
		r.Header.Set(name, value)
	}
	if event.Base64 {
		body, err := base64.StdEncoding.DecodeString(event.Body)
		if err != nil {
			return r, errors.New("isBase64Encoded is set, but the body is not base64")
		}
		r.Body = body
	} else {
		r.Body = []byte(event.Body)
	}
	if len(r.Body) > limit {
		return r, fmt.Errorf("%w of %d bytes", ErrTooLarge, limit)
	}
	return r, nil
}

// Encode makes the payload that API Gateway would for a POST to path. A body
// that is not text is always sent as base64.
func (r Request) Encode(path string, at time.Time, asBase64 bool) []byte {
	headers := make(map[string]string, len(r.Header))
	for name, values := range r.Header {
		headers[strings.ToLower(name)] = strings.Join(values, ",")
	}
	body := string(r.Body)
	asBase64 = asBase64 || !utf8.Valid(r.Body)
	if asBase64 {
		body = base64.StdEncoding.EncodeToString(r.Body)
	}
	type object = map[string]any
	return marshal(object{
		"version":         "2.0",
		"routeKey":        "POST " + path,
		"rawPath":         path,
		"rawQueryString":  "",
		"headers":         headers,
		"body":            body,
		"isBase64Encoded": asBase64,
		"requestContext": object{
			"http":      object{"method": "POST", "path": path, "protocol": "HTTP/1.1", "sourceIp": "192.0.2.1"},
			"requestId": r.ID,
			"routeKey":  "POST " + path,
			"stage":     "$default",
			"timeEpoch": at.UnixMilli(),
		},
	}, json.Deterministic(true))
}

// A Response is a function's answer.
type Response struct {
	Status  int               `json:"statusCode"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

// Respond makes the payload for an answer with a JSON body.
func Respond(status int, body any) []byte {
	return marshal(Response{status, map[string]string{"content-type": "application/json"}, string(marshal(body))})
}

// marshal is for strings, numbers and maps of them, which cannot fail.
func marshal(v any, options ...json.Options) []byte {
	out, _ := json.Marshal(v, append(options, jsontext.AllowInvalidUTF8(true))...)
	return out
}
