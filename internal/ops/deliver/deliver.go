// Package deliver posts a signed request, as a vendor does.
package deliver

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/receiver/gateway"
)

const maxReply = 4 << 10

// Like the vendors, it waits ten seconds and follows no redirect.
var client = http.Client{
	Timeout:       10 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// A Reply is an endpoint's answer. If that is not calhook's JSON, Result is
// empty and Detail has the start of the body.
type Reply struct {
	Status int `json:"status"`
	answer.Answer
}

// OK reports whether a vendor would count the event as delivered.
func (r Reply) OK() bool { return r.Status/100 == 2 }

// Post sends one request. An error means that there was no answer.
func Post(ctx context.Context, url string, r gateway.Request) (Reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(r.Body))
	if err != nil {
		return Reply{}, err
	}
	request.Header = r.Header
	response, err := client.Do(request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	reply := Reply{Status: response.StatusCode}
	if json.Unmarshal(body, &reply.Answer) != nil || reply.Result == "" {
		reply.Answer = answer.Answer{Detail: string(bytes.TrimSpace(body))}
	}
	return reply, err
}
