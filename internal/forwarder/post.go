package forwarder

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/calhook/calhook/pkg/message"
	"github.com/calhook/calhook/pkg/verify"
)

const (
	// postTimeout is how long an app has to answer.
	postTimeout = 30 * time.Second

	// An answer's body is read only so that its connection can be used again.
	drainBytes = 64 << 10
	drainTime  = 100 * time.Millisecond
)

var client = &http.Client{
	// It speaks HTTP/1.1, so that a dead connection costs one event an attempt and
	// not the whole batch, and it uses no proxy.
	Transport: &http.Transport{
		MaxIdleConnsPerHost:    32,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
		DisableCompression:     true,
		Protocols:              onlyHTTP1(),
	},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func onlyHTTP1() *http.Protocols {
	p := new(http.Protocols)
	p.SetHTTP1(true)
	return p
}

// A Reply is how one attempt ended. Nothing in it comes from the destination or
// the app's text.
type Reply struct {
	Status     int    // zero if there was no answer
	Problem    string // empty if the event is delivered
	RetryAfter time.Duration
}

// Post makes one attempt to deliver an event.
func (d Destination) Post(ctx context.Context, m message.Message, attempt int) Reply {
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	request, err := d.request(ctx, m, attempt)
	if err != nil {
		return Reply{Problem: ErrUnusable.Error()}
	}
	response, err := client.Do(request)
	if err != nil {
		return Reply{Problem: describe(err)}
	}
	defer response.Body.Close()
	defer time.AfterFunc(drainTime, cancel).Stop()
	_, _ = io.CopyN(io.Discard, response.Body, drainBytes)

	reply := Reply{Status: response.StatusCode, RetryAfter: retryAfter(response.Header.Get("Retry-After"))}
	switch response.StatusCode / 100 {
	case 2:
	case 3:
		reply.Problem = fmt.Sprintf("the app answered %d, and a redirect is not followed", reply.Status)
	default:
		reply.Problem = fmt.Sprintf("the app answered %d", reply.Status)
	}
	return reply
}

func (d Destination) request(ctx context.Context, m message.Message, attempt int) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, d.URL, bytes.NewReader(m.Body))
	if err != nil {
		return nil, err
	}
	for name, value := range map[string]string{
		"Content-Type":       "application/json",
		"User-Agent":         "calhook",
		"Webhook-Id":         webhookID(m),
		"Calhook-Vendor":     m.Vendor,
		"Calhook-Event-Id":   m.EventID,
		"Calhook-Event-Type": m.EventType,
		"Calhook-Replay-Id":  m.ReplayID,
		"Calhook-Attempt":    strconv.Itoa(attempt),
	} {
		if value != "" {
			request.Header.Set(name, percentEncode(value))
		}
	}
	// This sends no header. It lets net/http try another connection when a pooled
	// one is dead, as it often is after Lambda's freeze.
	request.Header["Idempotency-Key"] = nil
	if d.HeaderName != "" {
		request.Header.Set(d.HeaderName, d.HeaderValue)
	}
	now := time.Now()
	return request, verify.Standard.Format().Sign(request.Header, m.Body, now, d.secretsAt(now)...)
}

// webhookID is the same for every copy of an event, so that an app can drop
// repeats by it, and differs for each replay.
func webhookID(m message.Message) string {
	sum := sha256.Sum256([]byte(m.Vendor + "#" + m.ReplayID + "#" + m.EventID))
	return fmt.Sprintf("msg_%x", sum[:16])
}

// percentEncode leaves visible ASCII alone, but for the percent sign.
func percentEncode(s string) string {
	var out strings.Builder
	for _, b := range []byte(s) {
		if b <= ' ' || b > '~' || b == '%' {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

// retryAfter reads seconds or a date. Anything else asks for no wait.
func retryAfter(header string) time.Duration {
	seconds, err := strconv.ParseUint(header, 10, 32)
	if err == nil {
		return time.Duration(seconds) * time.Second
	}
	at, err := http.ParseTime(header)
	if err != nil {
		return 0
	}
	return time.Until(at)
}
