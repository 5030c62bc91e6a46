//go:build deploy

package deploy

import "testing"

// One body is too large for a record, and the other for a message too.
func TestLargeBodies(t *testing.T) {
	t.Parallel()
	c := deployed(t)
	c.becomeUser()
	c.allowUser(c.documentedActions())
	bucket := c.output("BucketName")

	for _, v := range vendors {
		secret := c.setSecret(v)
		queue := c.output(v.title + "QueueUrl")
		equal(t, v.name+": a small event", c.deliver(v, "ev_small", secret), "200 accepted")
		equal(t, v.name+": a byte too many", c.deliverBody(v, "ev_over", v.bodyOfSize("ev_over", 4<<20+1), secret), "413 too_large")
		equal(t, v.name+"'s queue", c.queued(v), []string{"ev_small"})

		for id, size := range map[string]int{"ev_400kb": 400_000, "ev_4mib": 4 << 20} {
			what := v.name + ", " + id
			body := v.bodyOfSize(id, size)
			whole := map[string][]string{id: {digest(body)}}
			equal(t, what, c.deliverBody(v, id, body, secret), "200 accepted")
			equal(t, what+": the message", c.digests(queue), whole)
			equal(t, what+": events show", digest(c.calhook("events", "show", v.name, id, "--body").exits(0).stdout), digest(body))
			c.replay(v, id)
			equal(t, what+": the replay", c.digests(queue), whole)
		}
		equal(t, v.name+": the records' objects", len(c.objects(bucket, "bodies/"+v.name+"/")), 2)
		equal(t, v.name+": the copies for 4 MiB and its replay", len(c.objects(bucket, "messages/"+v.name+"/")), 2)
	}
}
