//go:build deploy

package deploy

import (
	"testing"
	"time"
)

// The vendor never retries. The upgrade's story shows that the schedule starts the sweeper.
func TestSweeper(t *testing.T) {
	t.Parallel()
	c := deployed(t)
	c.stopSchedule()

	want := map[string]map[string][]string{}
	for _, v := range vendors {
		secret := c.setSecret(v)
		want[v.name] = map[string][]string{}
		restore := c.editRole(v.title+"Role", `"sqs:SendMessage"`, `"sqs:GetQueueUrl"`)
		for id, size := range map[string]int{"ev_small": 200, "ev_400kb": 400_000, "ev_4mib": 4 << 20} {
			body := v.bodyOfSize(id, size)
			equal(t, v.name+": "+id, c.deliverBody(v, id, body, secret), "503 storage_unavailable")
			c.ageRecord(v, id, 2*time.Minute)
			want[v.name][id] = []string{digest(body)}
		}
		restore()
	}
	equal(t, "what was kept, though it has a record", c.objects(c.output("BucketName"), "refused/"), nil)

	// With no grant on Calberry's records, the run fails, and still does CalSpark's.
	restore := c.editRole("SweeperRole", `"calberry#*"`, `"other#*"`)
	contains(t, c.sweep(), "the sweep of calberry is incomplete")
	restore()
	equal(t, "Calberry's ledger", c.ledger(calberry), map[string]string{"ev_small": "pending", "ev_400kb": "pending", "ev_4mib": "pending"})
	equal(t, "CalSpark's queue", c.digests(c.output("CalSparkQueueUrl")), want["calspark"])

	// With no way to read a large body, it still does the small one.
	restore = c.editRole("SweeperRole", `"s3:GetObject"`, `"s3:GetObjectTagging"`)
	contains(t, c.sweep(), "the sweep of calberry is incomplete")
	restore()
	equal(t, "Calberry's ledger", c.ledger(calberry), map[string]string{"ev_small": "queued", "ev_400kb": "pending", "ev_4mib": "pending"})

	equal(t, "a run with the template's role", c.sweep(), "null")
	equal(t, "Calberry's queue", c.digests(c.output("CalberryQueueUrl")), want["calberry"])
	equal(t, "CalSpark's queue after more runs", c.queued(calspark), nil)
	for _, v := range vendors {
		equal(t, v.name+"'s ledger", c.ledger(v), map[string]string{"ev_small": "queued", "ev_400kb": "queued", "ev_4mib": "queued"})
	}
}
