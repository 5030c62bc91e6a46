//go:build deploy

package deploy

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
)

// An alarm with no metric fails to create, and only after all that can hold data exists.
const failsLast = `  FailsLast:
    Type: AWS::CloudWatch::Alarm
    DependsOn: [CalberryFunction, CalSparkFunction]
    Properties: {ComparisonOperator: GreaterThanThreshold, Threshold: 1, EvaluationPeriods: 1}`

// What a deleted stack would retain must not outlive a first deploy that fails.
func TestFailedCreate(t *testing.T) {
	t.Parallel()
	const built = ".aws-sam/build/template.yaml"
	c := newCheckout(t, workingTree)
	template := c.read(built)
	c.addResources(built, failsLast)

	c.deploy().exits(1)
	eventually(t, "the rollback", func() bool { return c.describe().StackStatus == "ROLLBACK_COMPLETE" })
	created := c.everCreated()
	for _, logicalID := range holdsData {
		equal(t, logicalID+" was created before the failure", created[logicalID], true)
	}
	equal(t, "what the rollback left", c.stores(), nil)

	// AWS wants the failed stack deleted before another try.
	c.write(built, template)
	c.delete().exits(0)
	c.deploy().exits(0)
	equal(t, "an event", c.deliver(calberry, "ev_1", c.setSecret(calberry)), "200 accepted")
}

// everCreated returns the logical ids that the stack's history shows as created.
func (c *checkout) everCreated() map[string]bool {
	c.t.Helper()
	created := map[string]bool{}
	pages := cloudformation.NewDescribeStackEventsPaginator(stackClient, &cloudformation.DescribeStackEventsInput{StackName: &c.stack})
	for pages.HasMorePages() {
		page, err := pages.NextPage(c.t.Context())
		must(c.t, err)
		for _, event := range page.StackEvents {
			if event.ResourceStatus == "CREATE_COMPLETE" {
				created[*event.LogicalResourceId] = true
			}
		}
	}
	return created
}
