//go:build deploy

package deploy

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// A vendor switches its secret before it is stored, and never retries. The operator has only the manual's permissions.
func TestRefused(t *testing.T) {
	t.Parallel()
	c := deployed(t)
	c.becomeUser()
	c.allowUser(c.documentedActions())

	for _, v := range vendors {
		c.setSecret(v)
		switched := newSecret()
		large := v.bodyOfSize("ev_large", 2<<20)
		equal(t, v.name+": an event", c.deliver(v, "ev_1", switched), "400 bad_signature")
		equal(t, v.name+": a large event", c.deliverBody(v, "ev_large", large, switched), "400 bad_signature")
		equal(t, v.name+": a forgery", c.deliver(v, "ev_forged", newSecret()), "400 bad_signature")
		contains(t, strings.Join(c.failedChecks(1), ", "), v.name+" signatures")

		ids, signed := c.refused(v)
		equal(t, v.name+": what is kept", signed, map[string]bool{"ev_1": false, "ev_large": false, "ev_forged": false})
		equal(t, v.name+": refused show", c.calhook("refused", "show", ids["ev_1"], "--body").exits(0).stdout, v.body("ev_1"))
		contains(t, c.calhook("verify", v.name, ids["ev_1"], "--stack", c.stack).exits(1).stdout, "unknown")

		time.Sleep(time.Second) // a secret's date counts in whole seconds
		contains(t, c.pipeToCalhook(switched, "secret", "set", v.name).exits(0).stdout, "verifies 2 of the 3 requests")
		contains(t, c.calhook("verify", v.name, ids["ev_1"], "--stack", c.stack).exits(1).stdout, "secret_not_yet_stored")
		equal(t, v.name+"'s queue before the retry", c.queued(v), nil)

		c.calhook("refused", "retry", v.name, "--yes").exits(0)
		contains(t, c.calhook("refused", "retry", v.name, ids["ev_forged"]).exits(1).stdout, "bad_signature")
		equal(t, v.name+"'s queue", c.digests(c.output(v.title+"QueueUrl")),
			map[string][]string{"ev_1": {digest(v.body("ev_1"))}, "ev_large": {digest(large)}})
		equal(t, v.name+"'s ledger", c.ledger(v), map[string]string{"ev_1": "queued", "ev_large": "queued"})
		_, signed = c.refused(v)
		equal(t, v.name+": what is left", signed, map[string]bool{"ev_forged": false})
	}
	c.checkNoRoleReadsRefused()
}

// refused returns each kept request's id, and whether the current secret signed it, by the event id that it claims.
func (c *checkout) refused(v vendor) (ids map[string]string, signed map[string]bool) {
	c.t.Helper()
	type request struct {
		ID       string
		EventID  string `json:"claimed_event_id"`
		Verified bool
	}
	ids = map[string]string{}
	signed = map[string]bool{}
	for _, r := range jsonLines[request](c.t, c.calhook("refused", "list", v.name, "--json").exits(0).stdout) {
		ids[r.EventID] = r.ID
		signed[r.EventID] = r.Verified
	}
	return ids, signed
}

func (c *checkout) checkNoRoleReadsRefused() {
	t := c.t
	bucket := c.output("BucketName")
	kept := c.objects(bucket, "refused/")
	equal(t, "the number of kept requests", len(kept), 2)
	body := c.objects(bucket, "bodies/")[0]

	readsBodies := map[string]bool{}
	for logicalID, client := range c.bucketClientsOfRoles() {
		read := func(key string) error {
			out, err := client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: &bucket, Key: &key})
			if err != nil {
				return err
			}
			return out.Body.Close()
		}
		for _, key := range kept {
			failsWith(t, read(key), "AccessDenied")
		}
		_, err := client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: &bucket, Prefix: aws.String("refused/")})
		failsWith(t, err, "AccessDenied")
		readsBodies[logicalID] = read(body) == nil
	}
	// So it is the key that is refused, and not the client.
	equal(t, "who reads bodies", readsBodies, map[string]bool{"CalberryRole": false, "CalSparkRole": false, "SweeperRole": true})
}

// bucketClientsOfRoles gives each role's policy to a user, since only Lambda may assume the roles.
func (c *checkout) bucketClientsOfRoles() map[string]*s3.Client {
	c.t.Helper()
	out, err := stackClient.DescribeStackResources(c.t.Context(), &cloudformation.DescribeStackResourcesInput{StackName: &c.stack})
	must(c.t, err)
	clients := map[string]*s3.Client{}
	for _, resource := range out.StackResources {
		if *resource.ResourceType != "AWS::IAM::Role" {
			continue
		}
		role := *resource.PhysicalResourceId
		id, secret := c.newUser(role)
		_, policy := c.policyOf(role)
		c.setUserPolicy(role, policy)
		user := owner
		user.Credentials = credentials.NewStaticCredentialsProvider(id, secret, "")
		clients[*resource.LogicalResourceId] = s3.NewFromConfig(user, pathStyle)
	}
	return clients
}
