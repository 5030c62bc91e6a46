//go:build deploy

package deploy

import (
	"testing"
	"time"
)

// Each function is first called once its secret is settled, since it would keep what it read for five minutes.
func TestSecrets(t *testing.T) {
	t.Parallel()
	c := deployed(t)

	refused := c.pipeToCalhook("whsec_example_for_documentation_only", "secret", "set", "calberry").exits(2)
	contains(t, refused.stderr, "example")

	// A rotation with a slip: the wrong value ends, and the old one goes on.
	old := c.setSecret(calberry)
	c.ageSecret(calberry, 24*time.Hour)
	wrong := c.setSecret(calberry)
	right := c.setSecret(calberry)
	contains(t, c.pipeToCalhook(right, "secret", "set", "calberry", "--json").exits(0).stdout, `"result":"unchanged"`)
	equal(t, "the new secret", c.deliver(calberry, "ev_new", right), "200 accepted")
	equal(t, "the old secret", c.deliver(calberry, "ev_old", old), "200 accepted")
	equal(t, "the corrected secret", c.deliver(calberry, "ev_wrong", wrong), "400 bad_signature")
	equal(t, "Calberry's queue", c.queued(calberry), []string{"ev_new", "ev_old"})

	// A rotation after a leak.
	leaked := c.setSecret(calspark)
	c.ageSecret(calspark, 24*time.Hour)
	fresh := newSecret()
	c.pipeToCalhook(fresh, "secret", "set", "calspark", "--revoke-previous").exits(0)
	equal(t, "the fresh secret", c.deliver(calspark, "ev_fresh", fresh), "200 accepted")
	equal(t, "the revoked secret", c.deliver(calspark, "ev_leaked", leaked), "400 bad_signature")
	equal(t, "the other vendor's secret", c.deliver(calspark, "ev_other", right), "400 bad_signature")
	equal(t, "CalSpark's queue", c.queued(calspark), []string{"ev_fresh"})
}
