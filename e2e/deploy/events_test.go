//go:build deploy

package deploy

import (
	"strings"
	"testing"
	"time"

	"github.com/calhook/calhook/pkg/verify"
)

// Requests go through the emulator's API and Lambda, to functions that run under the template's roles.
func TestEvents(t *testing.T) {
	t.Parallel()
	c := deployed(t)

	for _, v := range vendors {
		secret := c.setSecret(v)
		equal(t, v.name+": an event", c.deliver(v, "ev_1", secret), "200 accepted")
		equal(t, v.name+": its retry", c.deliver(v, "ev_1", secret), "200 duplicate")
		equal(t, v.name+": another event", c.deliver(v, "ev_2", secret), "200 accepted")
		equal(t, v.name+": a forgery", c.deliver(v, "ev_forged", newSecret()), "400 bad_signature")
		equal(t, v.name+": no signature", c.post(v, v.body("ev_unsigned"), nil), "400 missing_signature")
		longAgo := time.Now().Add(-6 * time.Minute)
		equal(t, v.name+": an old capture", c.deliverAt(v, "ev_stale", secret, longAgo), "400 stale_timestamp")

		body := v.body("ev_3")
		signature := verify.Sign([]byte(body), time.Now(), secret)
		changed := strings.Replace(body, "Zoë", "Zoe", 1)
		equal(t, v.name+": a changed body", c.post(v, changed, v.headers("ev_3", signature)), "400 bad_signature")
		equal(t, v.name+": the signed body", c.post(v, body, v.headers("ev_3", signature)), "200 accepted")
		equal(t, v.name+": it under another id", c.post(v, body, v.headers("ev_4", signature)), "400 id_mismatch")

		equal(t, v.name+"'s queue", c.queued(v), []string{"ev_1", "ev_2", "ev_3"})
		equal(t, v.name+"'s ledger", c.ledger(v), map[string]string{"ev_1": "queued", "ev_2": "queued", "ev_3": "queued"})
	}
}
