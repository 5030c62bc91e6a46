//go:build deploy

package deploy

import "testing"

func TestErase(t *testing.T) {
	t.Parallel()
	c := deployed(t)
	c.becomeUser()
	c.allowUser(c.documentedActions())
	secret := c.setSecret(calberry)
	equal(t, "another's event", c.deliver(calberry, "ev_other", secret), "200 accepted")
	equal(t, "a small event", c.deliver(calberry, "ev_jane_1", secret), "200 accepted")
	equal(t, "a large event", c.deliverBody(calberry, "ev_jane_2", calberry.bodyOfSize("ev_jane_2", 2<<20), secret), "200 accepted")
	equal(t, "a refused request", c.deliver(calberry, "ev_jane_3", newSecret()), "400 bad_signature")
	bucket := c.output("BucketName")
	equal(t, "the objects", len(c.objects(bucket, "")), 3)

	search := []string{"events", "list", "--match", "EV_JANE", "--json", "--bodies"}
	equal(t, "what is found", eventIDs(t, c.calhook(search...)), []string{"ev_jane_2", "ev_jane_1"})
	c.calhook("events", "erase", "--match", "EV_JANE", "--yes").exits(0)

	equal(t, "what is found afterward", eventIDs(t, c.calhook(search...)), nil)
	equal(t, "the objects afterward", c.objects(bucket, ""), nil)
	equal(t, "another's body", c.calhook("events", "show", "ev_other", "--body").exits(0).stdout, calberry.body("ev_other"))
	equal(t, "a retry of an erased event", c.deliver(calberry, "ev_jane_1", secret), "200 duplicate")
}
