//go:build deploy

package deploy

import (
	"slices"
	"testing"
)

// The runbook's "Recovering a table", after an accidental sam delete.
func TestRecovery(t *testing.T) {
	t.Parallel()
	c := deployed(t)
	secret := c.setSecret(calberry)
	large := calberry.bodyOfSize("ev_large", 2<<20)
	equal(t, "the answer", c.deliver(calberry, "ev_1", secret), "200 accepted")
	equal(t, "the answer to a large body", c.deliverBody(calberry, "ev_large", large, secret), "200 accepted")
	old := []string{"--table", c.output("TableName"), "--bucket", c.output("BucketName")}
	fromOld := func(args ...string) result { return c.calhook(slices.Concat(args, old)...) }

	c.delete().exits(0)
	c.becomeUser()
	c.allowUser(c.documentedActions())

	c.calhook("events", "list").exits(3)
	equal(t, "the old events, with no stack", eventIDs(t, fromOld("events", "list", "--json")), []string{"ev_large", "ev_1"})
	equal(t, "an old body", digest(fromOld("events", "show", "ev_large", "--body").exits(0).stdout), digest(large))
	contains(t, fromOld("events", "replay", "calberry", "ev_1").exits(2).stderr, "deploy a stack")

	c.deploy().exits(0)
	fromOld("events", "replay", "calberry", "--since", "2d", "--yes").exits(0)
	equal(t, "the new queue", c.digests(c.output("CalberryQueueUrl")),
		map[string][]string{"ev_1": {digest(calberry.body("ev_1"))}, "ev_large": {digest(large)}})
	// The new stack's consumers may read only the new bucket.
	equal(t, "the copies in the new bucket", len(c.objects(c.output("BucketName"), "messages/")), 1)
}

func eventIDs(t *testing.T, r result) (ids []string) {
	t.Helper()
	type line struct {
		ID string `json:"event_id"`
	}
	for _, l := range jsonLines[line](t, r.exits(0).stdout) {
		ids = append(ids, l.ID)
	}
	return ids
}
