//go:build deploy

package deploy

import (
	"crypto/rand"
	"encoding/base64"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

// A stack without Calberry, which then gains Shopify and loses GitHub.
func TestOtherVendors(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, otherVendors)
	c.deploy("AlarmEmail=you@example.com").exits(0)
	equal(t, "Calberry's URL", c.outputs()["CalberryUrl"], "")
	equal(t, "Stripe's visibility", c.visibility("StripeQueueUrl"), "60")
	equal(t, "Slack's visibility", c.visibility("SlackQueueUrl"), "180")

	away := c.withOnlyTheCommand()
	titles := map[string]string{
		"stripe": "Stripe", "github": "Github", "slack": "Slack", "clerk": "Clerk",
		"calspark": "CalSpark", "calspark-uk": "CalsparkUk", "acme": "Acme",
	}
	secrets := map[string]string{}
	for name, title := range titles {
		secrets[name] = away.setBase64Secret(name)
		// One id for all, since no vendor's event is another's duplicate.
		equal(t, name+": an event", away.send(name, "ev_1"), "200 accepted")
		equal(t, name+": a retry", away.send(name, "ev_1"), "200 duplicate")
		equal(t, name+"'s queue", c.waiting(c.output(title+"QueueUrl")), []string{name + " ev_1"})
	}
	equal(t, "the other CalSpark account's secret", away.send("calspark-uk", "ev_2", "--secret", secrets["calspark"]), "400 bad_signature")
	contains(t, away.onStack("doctor").exits(1).stdout, "calhook secret set calspark-uk")
	equal(t, "its own secret", away.send("calspark-uk", "ev_2"), "200 accepted")
	contains(t, away.onStack("events", "show", "acme", "ev_1").exits(0).stdout, "sample.created")
	away.onStack("events", "replay", "acme", "ev_1", "--yes").exits(0)
	equal(t, "the replay", c.waiting(c.output("AcmeQueueUrl")), []string{"acme ev_1"})
	equal(t, "the forgeries that doctor saw refused", strings.Count(away.onStack("doctor").exits(0).stdout, "answered 400 bad_signature"), 7)
	contains(t, away.onStack("events", "list", "calberry").exits(2).stderr, `unknown vendor "calberry"`)

	equal(t, "an event that nobody reads", away.send("github", "ev_left"), "200 accepted")
	before := c.outputs()
	stores := c.stores()

	c.replace("calhook.toml", "[vendors.github]", "[vendors.shopify]")
	stale := c.sam("build").exits(1)
	contains(t, stale.stdout+stale.stderr, `template.yaml does not match calhook.toml: run "calhook generate"`)
	contains(t, c.calhook("generate").exits(0).stderr, "github is taken out")
	c.sam("build").exits(0)
	c.deploy().exits(0)
	equal(t, "the stack's status", c.describe().StackStatus, "UPDATE_COMPLETE")

	after := c.outputs()
	for name, value := range before {
		if strings.HasPrefix(name, "Github") {
			value = ""
		}
		equal(t, "the output "+name, after[name], value)
	}
	away.setBase64Secret("shopify")
	equal(t, "the new vendor", away.send("shopify", "ev_1"), "200 accepted")
	equal(t, "its queue", c.waiting(after["ShopifyQueueUrl"]), []string{"shopify ev_1"})
	equal(t, "a retry from before", away.send("stripe", "ev_1"), "200 duplicate")

	contains(t, away.onStack("events", "list", "github").exits(2).stderr, `unknown vendor "github"`)
	gone := c.calhook("send", "github", "--url", before["GithubUrl"], "--secret", secrets["github"]).exits(1)
	equal(t, "the status at the old URL", strings.Fields(gone.stdout)[0], "404")
	for _, logicalID := range stores {
		contains(t, strings.Join(c.stores(), " "), logicalID)
	}
	contains(t, strings.Join(stores, " "), "GithubDeadLetterQueue GithubQueue GithubSigningSecret")
	equal(t, "the retained queue", c.waiting(before["GithubQueueUrl"]), []string{"github ev_left"})
	stored, err := secretClient.GetSecretValue(t.Context(), &secretsmanager.GetSecretValueInput{SecretId: new(before["GithubSecret"])})
	must(t, err)
	equal(t, "the retained secret", *stored.SecretString, secrets["github"])
}

// withOnlyTheCommand is a folder with no calhook.toml and no samconfig.toml.
func (c *checkout) withOnlyTheCommand() *checkout {
	c.t.Helper()
	away := &checkout{t: c.t, dir: c.t.TempDir(), stack: c.stack}
	must(c.t, os.CopyFS(away.path("bin"), os.DirFS(c.path("bin"))))
	return away
}

func (c *checkout) onStack(args ...string) result {
	c.t.Helper()
	return c.calhook(append(args, "--stack", c.stack)...)
}

// setBase64Secret stores a new secret in a form that every preset takes.
func (c *checkout) setBase64Secret(name string) string {
	c.t.Helper()
	secret := "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text()[:24]))
	c.pipeToCalhook(secret+"\n", "secret", "set", name, "--stack", c.stack).exits(0)
	return secret
}

// send has calhook sign a sample, and returns an answer such as "200 accepted".
func (c *checkout) send(name, id string, flags ...string) string {
	c.t.Helper()
	sent := c.onStack(append([]string{"send", name, "--id", id, "--queue-real-event"}, flags...)...)
	answer, _, found := strings.Cut(sent.stdout, "  ")
	if !found {
		c.t.Fatalf("no answer: %s", sent.stderr)
	}
	return answer
}

// waiting drains a queue, and returns each message's vendor and event id.
func (c *checkout) waiting(queueURL string) []string {
	c.t.Helper()
	var events []string
	for _, m := range c.drain(queueURL) {
		events = append(events, m.Vendor+" "+m.EventID)
	}
	return events
}

func (c *checkout) visibility(output string) string {
	c.t.Helper()
	out, err := queueClient.GetQueueAttributes(c.t.Context(), &sqs.GetQueueAttributesInput{
		QueueUrl: new(c.output(output)), AttributeNames: []types.QueueAttributeName{"VisibilityTimeout"},
	})
	must(c.t, err)
	return out.Attributes["VisibilityTimeout"]
}
