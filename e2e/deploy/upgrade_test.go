//go:build deploy

package deploy

import (
	"testing"
	"time"
)

// The release's own template, functions and command make the stack and its data. The working tree takes over.
func TestUpgrade(t *testing.T) {
	t.Parallel()
	released := newCheckout(t, release)
	released.deploy("AlarmEmail=you@example.com").exits(0)
	previous := map[string]string{}
	current := map[string]string{}
	for _, v := range vendors {
		previous[v.name] = released.setSecret(v)
		released.ageSecret(v, 24*time.Hour)
		current[v.name] = released.setSecret(v)
		equal(t, v.name+" before", released.deliver(v, "ev_1", current[v.name]), "200 accepted")
	}
	// An event that the release stored and could not send.
	restore := released.editRole("CalberryRole", `"sqs:SendMessage"`, `"sqs:GetQueueUrl"`)
	equal(t, "an unsent event", released.deliver(calberry, "ev_pending", current["calberry"]), "503 storage_unavailable")
	restore()
	released.ageRecord(calberry, "ev_pending", 72*time.Hour)
	equal(t, "the released ledger", released.rows(released.output("TableName"))["calberry#ev_pending"]["state"], "pending")
	before := released.outputs()
	subscription := released.resource("AlarmSubscription")

	c := newCheckout(t, workingTree)
	c.deploy().exits(0)
	equal(t, "the stack's status", c.describe().StackStatus, "UPDATE_COMPLETE")

	// The outputs name every URL, and every resource that holds events or secrets. Only the access log moves.
	delete(before, "AccessLogGroup")
	after := c.outputs()
	for name, value := range before {
		equal(t, "the output "+name, after[name], value)
	}
	equal(t, "the alarms' subscription", c.resource("AlarmSubscription"), subscription)

	// Nothing here starts the sweeper but the template's own schedule.
	table := after["TableName"]
	if !within(3*time.Minute, func() bool { return c.rows(table)["sweep#calberry"] != nil }) {
		t.Fatal("the schedule did not run the sweeper")
	}
	equal(t, "the record after the first run", c.rows(table)["calberry#ev_pending"]["state"], "queued")
	equal(t, "Calberry's waiting messages", c.queued(calberry), []string{"ev_1", "ev_pending"})
	equal(t, "CalSpark's waiting messages", c.queued(calspark), []string{"ev_1"})

	equal(t, "Calberry's ledger", c.ledger(calberry), map[string]string{"ev_1": "queued", "ev_pending": "queued"})
	equal(t, "CalSpark's ledger", c.ledger(calspark), map[string]string{"ev_1": "queued"})
	for _, v := range vendors {
		equal(t, v.name+"'s stored body", c.calhook("events", "show", v.name, "ev_1", "--body").exits(0).stdout, v.body("ev_1"))
		equal(t, v.name+": a retry from before", c.deliver(v, "ev_1", current[v.name]), "200 duplicate")
		equal(t, v.name+": the current secret", c.deliver(v, "ev_2", current[v.name]), "200 accepted")
		equal(t, v.name+": the previous secret", c.deliver(v, "ev_3", previous[v.name]), "200 accepted")
		c.replay(v, "ev_1")
		equal(t, v.name+"'s new messages", c.queued(v), []string{"ev_1", "ev_2", "ev_3"})
	}
}
