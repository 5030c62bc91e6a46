//go:build deploy

package deploy

import (
	"encoding/json"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sns"
)

// The README's steps, in its order.
func TestFirstDeploy(t *testing.T) {
	t.Parallel()
	c := deployed(t, "AlarmEmail=you@example.com")
	equal(t, "the stack's status", c.describe().StackStatus, "CREATE_COMPLETE")

	var outputs []struct{ OutputKey, OutputValue string }
	must(t, json.Unmarshal([]byte(c.sam("list", "stack-outputs", "--output", "json").exits(0).stdout), &outputs))
	listed := map[string]string{}
	for _, output := range outputs {
		listed[output.OutputKey] = output.OutputValue
	}
	api := "https://" + c.resource("Api") + ".execute-api.us-east-1.amazonaws.com"
	equal(t, "CalberryUrl", listed["CalberryUrl"], api+"/calberry")
	equal(t, "CalSparkUrl", listed["CalSparkUrl"], api+"/calspark")

	topic := c.output("AlarmTopicArn")
	out, err := sns.NewFromConfig(owner).ListSubscriptionsByTopic(t.Context(), &sns.ListSubscriptionsByTopicInput{TopicArn: &topic})
	must(t, err)
	var subscribed []string
	for _, s := range out.Subscriptions {
		subscribed = append(subscribed, *s.Protocol+" "+*s.Endpoint)
	}
	equal(t, "the alarms' subscribers", subscribed, []string{"email you@example.com"})

	// A new stack has no key, so nothing gets in. The functions notice a secret without a deploy.
	secrets := map[string]string{}
	for _, v := range vendors {
		equal(t, v.name+" with no secret", c.deliver(v, "ev_early", newSecret()), "503 secret_unavailable")
		secrets[v.name] = c.setSecret(v)
	}
	for _, v := range vendors {
		eventually(t, v.name+" to use its secret", func() bool { return c.deliver(v, "ev_1", secrets[v.name]) == "200 accepted" })
		equal(t, v.name+"'s queue", c.queued(v), []string{"ev_1"})
	}
}
