//go:build deploy

package deploy

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/sns"

	"github.com/calhook/calhook/pkg/verify"
)

// The commands run as an IAM user who has only the permissions that the manual lists.
func TestCommands(t *testing.T) {
	t.Parallel()
	c := deployed(t)
	c.becomeUser()
	contains(t, c.calhook("events", "list").exits(3).stderr, "cloudformation:DescribeStacks")
	c.allowUser(c.documentedActions())

	equal(t, "a new stack's failed checks", c.failedChecks(1), []string{"calberry secret", "calspark secret", "stack alarms"})
	secret := c.setSecret(calberry)
	c.setSecret(calspark)
	// A queue needs no confirmation, as an email address would.
	_, err := sns.NewFromConfig(owner).Subscribe(t.Context(), &sns.SubscribeInput{
		TopicArn: aws.String(c.output("AlarmTopicArn")),
		Protocol: aws.String("sqs"),
		Endpoint: aws.String("arn:aws:sqs:us-east-1:000000000000:alarms"),
	})
	must(t, err)
	equal(t, "a finished stack's failed checks", c.failedChecks(0), nil)

	contains(t, c.calhook("send", "calberry", "--stack", c.stack).exits(0).stdout, "200 test")
	c.write("event.json", calspark.body("ev_1"))
	send := []string{"send", "calspark", "event.json", "--id", "ev_1", "--stack", c.stack}
	contains(t, c.calhook(send...).exits(2).stderr, "--queue-real-event")
	contains(t, c.calhook(append(send, "--queue-real-event")...).exits(0).stdout, "200 accepted")
	equal(t, "Calberry's queue", c.queued(calberry), nil)
	equal(t, "CalSpark's queue", c.queued(calspark), []string{"ev_1"})

	equal(t, "events list", c.ledger(calspark), map[string]string{"ev_1": "queued"})
	equal(t, "events show", c.calhook("events", "show", "calspark", "ev_1", "--body").exits(0).stdout, calspark.body("ev_1"))

	replay := c.replay(calspark, "--since", "1h", "--yes")
	messages := c.drain(c.output("CalSparkQueueUrl"))
	if len(messages) != 1 {
		t.Fatalf("a replay queued %d messages, want 1", len(messages))
	}
	equal(t, "the replay's id", messages[0].ReplayID, replay)
	equal(t, "the replay's body", string(messages[0].Body), calspark.body("ev_1"))

	header := verify.Sign([]byte("{}"), time.Now(), secret)
	c.pipeToCalhook("{}", "verify", "calberry", "-", "--header", header, "--stack", c.stack).exits(0)
	mismatch := c.pipeToCalhook("{}\n", "verify", "calberry", "-", "--header", header, "--stack", c.stack, "--json").exits(1)
	contains(t, mismatch.stdout, "newline_added")
}

// failedChecks runs doctor, which must exit with the given code.
func (c *checkout) failedChecks(code int) []string {
	c.t.Helper()
	type check struct{ Vendor, Check, Status string }
	var failed []string
	for _, found := range jsonLines[check](c.t, c.calhook("doctor", "--json").exits(code).stdout) {
		if found.Status == "failed" {
			failed = append(failed, cmp.Or(found.Vendor, "stack")+" "+found.Check)
		}
	}
	return failed
}

// replay replays exactly one event, and returns the replay's id.
func (c *checkout) replay(v vendor, selection ...string) string {
	c.t.Helper()
	type line struct {
		Result   string
		ReplayID string `json:"replay_id"`
	}
	args := append([]string{"events", "replay", v.name, "--json"}, selection...)
	lines := jsonLines[line](c.t, c.calhook(args...).exits(0).stdout)
	if len(lines) != 1 || lines[0].Result != "replayed" || lines[0].ReplayID == "" {
		c.t.Fatalf("got %+v, want one replayed event", lines)
	}
	return lines[0].ReplayID
}

// documentedActions reads the manual, where an action with no service has that of the one before.
func (c *checkout) documentedActions() []string {
	c.t.Helper()
	section := c.excerpt("docs/commands.md", "## Permissions\n", "\n## ")
	var actions []string
	var service string
	for _, match := range regexp.MustCompile("`([a-z0-9]+:)?([A-Z][a-z]\\w+)`").FindAllStringSubmatch(section, -1) {
		service = cmp.Or(match[1], service)
		actions = append(actions, service+match[2])
	}
	c.t.Log("documented actions:", strings.Join(actions, " "))
	return actions
}

// becomeUser makes calhook run as a new IAM user, who may do nothing yet.
func (c *checkout) becomeUser() {
	c.t.Helper()
	id, secret := c.newUser(c.stack)
	c.env = []string{"AWS_ACCESS_KEY_ID=" + id, "AWS_SECRET_ACCESS_KEY=" + secret}
}

// newUser returns the access key of a new IAM user.
func (c *checkout) newUser(name string) (id, secret string) {
	c.t.Helper()
	_, err := iamClient.CreateUser(c.t.Context(), &iam.CreateUserInput{UserName: &name})
	must(c.t, err)
	out, err := iamClient.CreateAccessKey(c.t.Context(), &iam.CreateAccessKeyInput{UserName: &name})
	must(c.t, err)
	return *out.AccessKey.AccessKeyId, *out.AccessKey.SecretAccessKey
}

func (c *checkout) allowUser(actions []string) {
	c.t.Helper()
	list, err := json.Marshal(actions)
	must(c.t, err)
	c.setUserPolicy(c.stack, `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Resource": "*", "Action": `+string(list)+`}]}`)
}

func (c *checkout) setUserPolicy(user, policy string) {
	c.t.Helper()
	_, err := iamClient.PutUserPolicy(c.t.Context(),
		&iam.PutUserPolicyInput{UserName: &user, PolicyName: aws.String("operate"), PolicyDocument: &policy})
	must(c.t, err)
}
