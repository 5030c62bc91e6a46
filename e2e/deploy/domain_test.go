//go:build deploy

package deploy

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
)

// Nothing resolves the domain here, so this shows only what the stack makes and says.
func TestDomain(t *testing.T) {
	t.Parallel()
	c := deployed(t)
	api := c.resource("Api")
	equal(t, "the target with no domain", c.outputs()["DomainTarget"], "")

	const certificate = "CertificateArn=arn:aws:acm:us-east-1:000000000000:certificate/00000000-0000-0000-0000-000000000000"
	c.deploy("DomainName=hooks.example.com", certificate, "HostedZoneId="+c.newZone("example.com")).exits(0)

	equal(t, "the URL", c.output("CalberryUrl"), "https://hooks.example.com/calberry")
	equal(t, "the API", c.resource("Api"), api)
	equal(t, "the domain", c.resource("Domain"), "hooks.example.com")
	contains(t, c.resource("DomainRecord"), "hooks.example.com")
	if c.resource("DomainMapping") == "" || c.output("DomainTarget") == "hooks.example.com" {
		t.Error("the domain has no mapping, or no target of its own")
	}
}

// newZone makes a hosted zone, through a stack of its own.
func (c *checkout) newZone(name string) string {
	c.t.Helper()
	zone := &checkout{t: c.t, stack: c.stack + "zone"}
	template := `{"Resources": {"Zone": {"Type": "AWS::Route53::HostedZone", "Properties": {"Name": "` + name + `"}}}}`
	_, err := stackClient.CreateStack(c.t.Context(), &cloudformation.CreateStackInput{StackName: &zone.stack, TemplateBody: &template})
	must(c.t, err)
	eventually(c.t, "the zone", func() bool { return zone.describe().StackStatus == "CREATE_COMPLETE" })
	return zone.resource("Zone")
}
