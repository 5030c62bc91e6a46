//go:build deploy

package deploy

import (
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/iam"
)

// IAM bites, so the other stories show that the roles suffice. No refusal loses an event.
func TestMissingGrant(t *testing.T) {
	t.Parallel()
	c := deployed(t)
	c.stopSchedule()
	secret := c.setSecret(calberry)

	for _, grant := range []struct{ id, text, instead string }{
		{"ev_put", `"dynamodb:PutItem"`, `"dynamodb:DescribeTable"`},
		{"ev_prefix", `"calberry#*"`, `"calspark#*"`},
		{"ev_send", `"sqs:SendMessage"`, `"sqs:GetQueueUrl"`},
	} {
		restore := c.editRole("CalberryRole", grant.text, grant.instead)
		equal(t, "without "+grant.text, c.deliver(calberry, grant.id, secret), "503 storage_unavailable")
		equal(t, "the queue without "+grant.text, c.queued(calberry), nil)
		restore()
		equal(t, "the retry with "+grant.text, c.deliver(calberry, grant.id, secret), "200 accepted")
		equal(t, "the queue with "+grant.text, c.queued(calberry), []string{grant.id})
	}

	c.editRole("CalberryRole", `"dynamodb:UpdateItem"`, `"dynamodb:DescribeTable"`)
	equal(t, "with no way to confirm", c.deliver(calberry, "ev_update", secret), "200 accepted")
	equal(t, "the queue with no way to confirm", c.queued(calberry), []string{"ev_update"})
	equal(t, "the ledger", c.ledger(calberry),
		map[string]string{"ev_put": "queued", "ev_prefix": "queued", "ev_send": "queued", "ev_update": "pending"})

	// CalSpark's function has not run, so it holds no secret yet.
	secret = c.setSecret(calspark)
	restore := c.editRole("CalSparkRole", `"secretsmanager:GetSecretValue"`, `"secretsmanager:DescribeSecret"`)
	equal(t, "with no way to read the secret", c.deliver(calspark, "ev_secret", secret), "503 secret_unavailable")
	restore()
	eventually(t, "the secret to be read", func() bool { return c.deliver(calspark, "ev_secret", secret) == "200 accepted" })
}

// editRole changes the text of a deployed role's one policy.
func (c *checkout) editRole(logicalID, old, replacement string) (restore func()) {
	c.t.Helper()
	role := c.resource(logicalID)
	name, policy := c.policyOf(role)
	contains(c.t, policy, old)

	put := func(document string) {
		_, err := iamClient.PutRolePolicy(c.t.Context(),
			&iam.PutRolePolicyInput{RoleName: &role, PolicyName: &name, PolicyDocument: &document})
		must(c.t, err)
	}
	put(strings.ReplaceAll(policy, old, replacement))
	return func() { put(policy) }
}

// policyOf returns a role's one policy.
func (c *checkout) policyOf(role string) (name, document string) {
	c.t.Helper()
	list, err := iamClient.ListRolePolicies(c.t.Context(), &iam.ListRolePoliciesInput{RoleName: &role})
	must(c.t, err)
	if len(list.PolicyNames) != 1 {
		c.t.Fatalf("%s has the policies %v, want one", role, list.PolicyNames)
	}
	name = list.PolicyNames[0]
	out, err := iamClient.GetRolePolicy(c.t.Context(), &iam.GetRolePolicyInput{RoleName: &role, PolicyName: &name})
	must(c.t, err)
	document, err = url.PathUnescape(*out.PolicyDocument)
	must(c.t, err)
	return name, document
}
