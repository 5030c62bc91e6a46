//go:build deploy

package deploy

import (
	"os/exec"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// The command and the YAML come from the manual itself.
func TestConsumer(t *testing.T) {
	t.Parallel()
	const page = "docs/consumers.md"
	c := newCheckout(t, workingTree)
	c.run(exec.Command("sh", "-ec", c.excerpt(page, "```sh\n", "```")), "").exits(0)
	c.addResources("template.yaml", c.excerpt(page, "```yaml\n", "```"))
	c.sam("build").exits(0)
	c.deploy().exits(0)
	table := c.resource("ConsumerTable")
	secret := c.setSecret(calberry)

	for id, size := range map[string]int{"ev_small": 200, "ev_400kb": 400_000, "ev_4mib": 4 << 20} {
		body := calberry.bodyOfSize(id, size)
		want := map[string]string{"pk": "event#calberry#" + id, "event_type": "booking.created", "body_sha256": digest(body), "replay_id": ""}
		row := func() map[string]string { return c.rows(table)[want["pk"]] }

		equal(t, "the answer to "+id, c.deliverBody(calberry, id, body, secret), "200 accepted")
		eventually(t, "the row of "+id, func() bool { return row() != nil })
		equal(t, "the row", row(), want)

		// The replay is in the event's group, so it arrives only if the first message was settled.
		want["replay_id"] = c.replay(calberry, id)
		eventually(t, "the replay of "+id, func() bool { return row()["replay_id"] != "" })
		equal(t, "the row after a replay", row(), want)
	}
	equal(t, "the number of rows", len(c.rows(table)), 3)
}

// rows returns the string attributes of each item in a table, by its pk.
func (c *checkout) rows(table string) map[string]map[string]string {
	c.t.Helper()
	out, err := tableClient.Scan(c.t.Context(), &dynamodb.ScanInput{TableName: &table})
	must(c.t, err)
	rows := map[string]map[string]string{}
	for _, item := range out.Items {
		row := map[string]string{}
		for name, value := range item {
			if text, ok := value.(*types.AttributeValueMemberS); ok {
				row[name] = text.Value
			}
		}
		rows[row["pk"]] = row
	}
	return rows
}
