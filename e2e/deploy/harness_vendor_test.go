//go:build deploy

package deploy

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/calhook/calhook/pkg/verify"
)

// A vendor makes requests as its published pages say, with none of the receiver's code but the signer.
type vendor struct {
	name    string
	title   string // starts the names of its outputs and resources
	body    func(id string) string
	headers func(id, signature string) map[string]string
}

var (
	calberry = vendor{
		name:  "calberry",
		title: "Calberry",
		body: func(id string) string {
			return `{"event_id": "` + id + `", "type": "booking.created", ` +
				`"created_at": "2026-10-13T12:00:00Z", "data": {"name": "Zoë"}}` + "\r\n"
		},
		headers: func(id, signature string) map[string]string {
			return map[string]string{"Webhook-Id": id, "Webhook-Signature": signature}
		},
	}
	calspark = vendor{
		name:  "calspark",
		title: "CalSpark",
		body: func(id string) string {
			return `{"job": "` + id + `",  "name": "Zoë"}`
		},
		headers: func(id, signature string) map[string]string {
			return map[string]string{"CalSpark-Event-Id": id, "CalSpark-Event-Type": "job.completed", "CalSpark-Signature": signature}
		},
	}
	vendors = []vendor{calberry, calspark}
)

func newSecret() string {
	return "whsec_" + rand.Text()
}

// setSecret stores a new secret, and returns it.
func (c *checkout) setSecret(v vendor) string {
	c.t.Helper()
	secret := newSecret()
	c.pipeToCalhook(secret+"\n", "secret", "set", v.name).exits(0)
	return secret
}

// ageSecret makes it seem that every version of the vendor's secret was stored that much earlier.
func (c *checkout) ageSecret(v vendor, by time.Duration) {
	c.t.Helper()
	body := fmt.Sprintf(`{"secret": %q, "seconds": %.0f}`, c.output(v.title+"Secret"), by.Seconds())
	request, err := http.NewRequest(http.MethodPatch, sideDoor, strings.NewReader(body))
	must(c.t, err)
	response, err := http.DefaultClient.Do(request)
	must(c.t, err)
	must(c.t, response.Body.Close())
}

// deliver posts a signed event to the stack's API, and returns an answer such as "200 accepted".
func (c *checkout) deliver(v vendor, id, secret string) string {
	c.t.Helper()
	return c.deliverAt(v, id, secret, time.Now())
}

func (c *checkout) deliverAt(v vendor, id, secret string, signed time.Time) string {
	c.t.Helper()
	body := v.body(id)
	return c.post(v, body, v.headers(id, verify.Sign([]byte(body), signed, secret)))
}

// deliverBody is deliver for a body of the story's own.
func (c *checkout) deliverBody(v vendor, id, body, secret string) string {
	c.t.Helper()
	return c.post(v, body, v.headers(id, verify.Sign([]byte(body), time.Now(), secret)))
}

// bodyOfSize fills the vendor's body with text that barely compresses.
func (v vendor) bodyOfSize(id string, size int) string {
	body := v.body(id)
	missing := size - len(body)
	var pad strings.Builder
	for pad.Len() < missing {
		pad.WriteString(rand.Text())
	}
	return strings.Replace(body, "Zoë", "Zoë"+pad.String()[:missing], 1)
}

// digest stands for a body that is too long to print.
func digest(body string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
}

// digests drains a queue, and returns the digests of each event's messages.
func (c *checkout) digests(queueURL string) map[string][]string {
	c.t.Helper()
	found := map[string][]string{}
	for _, m := range c.drain(queueURL) {
		found[m.EventID] = append(found[m.EventID], digest(string(m.Body)))
	}
	return found
}

func (c *checkout) post(v vendor, body string, headers map[string]string) string {
	c.t.Helper()
	request, err := http.NewRequest(http.MethodPost, c.output(v.title+"Url"), strings.NewReader(body))
	must(c.t, err)
	request.Header.Set("Content-Type", "application/json")
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	client := http.Client{Timeout: time.Minute}
	response, err := client.Do(request)
	must(c.t, err)
	defer response.Body.Close()

	var answer struct{ Result string }
	must(c.t, json.NewDecoder(response.Body).Decode(&answer))
	return fmt.Sprintf("%d %s", response.StatusCode, answer.Result)
}

// queued drains the vendor's queue and returns the event ids. Each message must hold the bytes that were signed.
func (c *checkout) queued(v vendor) []string {
	c.t.Helper()
	var ids []string
	for _, m := range c.drain(c.output(v.title + "QueueUrl")) {
		equal(c.t, "the vendor of "+m.EventID, m.Vendor, v.name)
		equal(c.t, "the body of "+m.EventID, string(m.Body), v.body(m.EventID))
		ids = append(ids, m.EventID)
	}
	return ids
}

// ledger returns each event's state by its id, as "calhook events list" gives them.
func (c *checkout) ledger(v vendor) map[string]string {
	c.t.Helper()
	type event struct {
		ID    string `json:"event_id"`
		State string
	}
	states := map[string]string{}
	for _, e := range jsonLines[event](c.t, c.calhook("events", "list", v.name, "--json").exits(0).stdout) {
		states[e.ID] = e.State
	}
	return states
}
