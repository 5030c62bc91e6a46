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

	equal(t, "the answer", c.deliver(calberry, "ev_1", c.setSecret(calberry)), "200 accepted")
	eventually(t, "the event's row", func() bool { return len(c.rows(table)) > 0 })
	equal(t, "the rows", c.rows(table),
		[]map[string]string{{"pk": "event#calberry#ev_1", "event_type": "booking.created", "replay_id": ""}})

	// The replay is in the event's group, so it arrives only if the first message was settled.
	replay := c.replay(calberry, "ev_1")
	eventually(t, "the replay", func() bool { return c.rows(table)[0]["replay_id"] != "" })
	equal(t, "the rows after a replay", c.rows(table),
		[]map[string]string{{"pk": "event#calberry#ev_1", "event_type": "booking.created", "replay_id": replay}})
}

// rows returns the string attributes of each item in a table.
func (c *checkout) rows(table string) []map[string]string {
	c.t.Helper()
	out, err := tableClient.Scan(c.t.Context(), &dynamodb.ScanInput{TableName: &table})
	must(c.t, err)
	var rows []map[string]string
	for _, item := range out.Items {
		row := map[string]string{}
		for name, value := range item {
			if text, ok := value.(*types.AttributeValueMemberS); ok {
				row[name] = text.Value
			}
		}
		rows = append(rows, row)
	}
	return rows
}
