//go:build deploy

package deploy

import (
	"testing"
	"time"
)

func TestRedeploy(t *testing.T) {
	t.Parallel()
	c := deployed(t)
	secret := c.setSecret(calberry)
	outputs := c.outputs()
	equal(t, "two minutes late, by default", c.deliverAt(calberry, "ev_1", secret, time.Now().Add(-2*time.Minute)), "200 accepted")

	unchanged := c.deploy().exits(0)
	contains(t, unchanged.stdout+unchanged.stderr, "No changes to deploy")

	c.deploy("ToleranceSeconds=60", "KeepBodies=false").exits(0)
	equal(t, "the stack's status", c.describe().StackStatus, "UPDATE_COMPLETE")
	equal(t, "the outputs", c.outputs(), outputs)
	equal(t, "two minutes late, now", c.deliverAt(calberry, "ev_late", secret, time.Now().Add(-2*time.Minute)), "400 stale_timestamp")
	equal(t, "a retry from before", c.deliver(calberry, "ev_1", secret), "200 duplicate")
	equal(t, "a new event", c.deliver(calberry, "ev_2", secret), "200 accepted")
	equal(t, "the queue", c.queued(calberry), []string{"ev_1", "ev_2"})

	equal(t, "the earlier body", c.calhook("events", "show", "calberry", "ev_1", "--body").exits(0).stdout, calberry.body("ev_1"))
	contains(t, c.calhook("events", "show", "calberry", "ev_2", "--body").exits(1).stderr, "the body was not kept")
}
