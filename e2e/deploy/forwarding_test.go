//go:build deploy

package deploy

import (
	"bufio"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

// A running stack starts to forward Calberry's events. The commands have only the manual's permissions.
func TestForwarding(t *testing.T) {
	t.Parallel()
	c := deployed(t)
	c.becomeUser()
	c.allowUser(c.documentedActions())
	s := forwarding{checkout: c, app: newApp(t), vendorSecret: c.setSecret(calberry)}

	s.turnOn()
	s.deliverEvents()
	s.listen()
	s.failAndRedrive()

	s.app.Close()
	equal(t, "the check of an app that is down", s.destinationCheck(), "failed: the app refused the connection")
}

type forwarding struct {
	*checkout
	app                     *app
	vendorSecret, appSecret string
}

func (s *forwarding) turnOn() {
	t := s.t
	equal(t, "an event from before", s.deliver(calberry, "ev_before", s.vendorSecret), "200 accepted")
	contains(t, s.pipeToCalhook(s.app.URL, "forward", "set", "calberry").exits(2).stderr, "calberry does not forward")
	before := s.outputs()

	s.replace("calhook.toml", "[vendors.calberry]", "[vendors.calberry]\nforward = true")
	s.calhook("generate").exits(0)
	s.sam("build").exits(0)
	s.deploy().exits(0)
	after := s.outputs()
	for name, value := range before {
		if name != "CalberryVendor" {
			equal(t, "the output "+name, after[name], value)
		}
	}
	equal(t, "CalSpark's destination", after["CalSparkDestination"], "")

	eventually(t, "an attempt with no URL", func() bool { return s.delivery("ev_before").State != "" })
	waiting := s.delivery("ev_before")
	equal(t, "an event with no URL", waiting.State+": "+waiting.Problem, "waiting: no URL is set")
	equal(t, "the check with no URL", s.destinationCheck(), "failed: no URL is set")

	contains(t, s.pipeToCalhook("http://127.0.0.1:8000/\n", "forward", "set", "calberry").exits(2).stderr, "must be https://")
	type change struct {
		Secret string `json:"signing_secret"`
	}
	set := s.pipeToCalhook(s.app.URL+"/hooks\nBearer sesame\n", "forward", "set", "calberry", "--header", "Authorization", "--json")
	s.appSecret = jsonLines[change](t, set.exits(0).stdout)[0].Secret
	s.app.takes(t, "ev_before", calberry.body("ev_before"), s.appSecret)

	equal(t, "the check", s.destinationCheck(), "ok: it takes a connection from this machine; no request was sent")
	equal(t, "the app's requests", s.app.requests.Load(), 1)
}

func (s *forwarding) deliverEvents() {
	t := s.t
	equal(t, "a forgery", s.deliver(calberry, "ev_forged", newSecret()), "400 bad_signature")
	for id, size := range map[string]int{"ev_small": 200, "ev_4mib": 4 << 20} {
		body := calberry.bodyOfSize(id, size)
		equal(t, "the answer to "+id, s.deliverBody(calberry, id, body, s.vendorSecret), "200 accepted")
		header := s.app.takes(t, id, body, s.appSecret)
		equal(t, "the secret header", header.Get("Authorization"), "Bearer sesame")
		equal(t, "the type", header.Get("Calhook-Event-Type"), "booking.created")
		s.becomes(id, delivery{State: "delivered", Attempts: 1, Status: 200})
	}
	equal(t, "the app's events", slices.Sorted(maps.Keys(s.app.events())), []string{"ev_4mib", "ev_before", "ev_small"})
}

func (s *forwarding) listen() {
	t := s.t
	laptop := newApp(t)
	cmd := s.calhookCommand("listen", "calberry", "--forward-to", laptop.URL)
	notes, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	for lines := bufio.NewScanner(notes); !strings.HasPrefix(lines.Text(), "Listening"); {
		if !lines.Scan() {
			t.Fatal("listen ended before it listened")
		}
	}

	body := calberry.bodyOfSize("ev_copied", 400_000)
	equal(t, "the answer", s.deliverBody(calberry, "ev_copied", body, s.vendorSecret), "200 accepted")
	header := laptop.takes(t, "ev_copied", body, "whsec_Y2FsaG9vay1sb2NhbC1leGFtcGxlLW9ubHk=")
	equal(t, "the copy's secret header", header.Get("Authorization"), "")
	s.app.takes(t, "ev_copied", body, s.appSecret)
	s.becomes("ev_copied", delivery{State: "delivered", Attempts: 1, Status: 200})

	must(t, cmd.Process.Signal(os.Interrupt))
	must(t, cmd.Wait())
}

func (s *forwarding) failAndRedrive() {
	t := s.t
	// The story cannot wait for three days.
	policy := `{"maxReceiveCount": 1, "deadLetterTargetArn": "` + s.output("CalberryDeadLetterQueueArn") + `"}`
	_, err := queueClient.SetQueueAttributes(t.Context(),
		&sqs.SetQueueAttributesInput{QueueUrl: new(s.output("CalberryQueueUrl")), Attributes: map[string]string{"RedrivePolicy": policy}})
	must(t, err)

	s.app.failing.Store(true)
	body := calberry.bodyOfSize("ev_failing", 2<<20)
	equal(t, "the answer", s.deliverBody(calberry, "ev_failing", body, s.vendorSecret), "200 accepted")
	s.becomes("ev_failing", delivery{State: "waiting", Attempts: 1, Status: 503, Problem: "the app answered 503"})
	contains(t, s.calhook("events", "show", "calberry", "ev_failing").exits(0).stdout, "the app answered 503")

	// This is well inside the queue's own timeout, so the role may set the next attempt.
	eventually(t, "a dead letter", func() bool { return s.deadLetters() != nil })
	equal(t, "the dead letters, listed again", s.deadLetters(), []deadLetter{{"ev_failing", "the app answered 503"}})

	s.app.failing.Store(false)
	contains(t, s.calhook("dead-letters", "redrive", "calberry").exits(2).stderr, "--yes")
	contains(t, s.calhook("dead-letters", "redrive", "calberry", "--yes").exits(0).stderr, "1 dead letter moved back")
	equal(t, "a redriven event's replay id", s.app.takes(t, "ev_failing", body, s.appSecret).Get("Calhook-Replay-Id"), "")
	s.becomes("ev_failing", delivery{State: "delivered", Attempts: 1, Status: 200})
	equal(t, "the dead letters at the end", s.deadLetters(), nil)
}

// A delivery is what "events show" says of one.
type delivery struct {
	State    string
	Attempts int
	Status   int    `json:"last_status"`
	Problem  string `json:"last_error"`
}

func (s *forwarding) delivery(id string) delivery {
	s.t.Helper()
	return jsonLines[struct{ Delivery delivery }](s.t, s.calhook("events", "show", "calberry", id, "--json").exits(0).stdout)[0].Delivery
}

func (s *forwarding) becomes(id string, want delivery) {
	s.t.Helper()
	eventually(s.t, id+" to be "+want.State, func() bool { return s.delivery(id).State == want.State })
	equal(s.t, "the delivery of "+id, s.delivery(id), want)
}

type deadLetter struct {
	ID      string `json:"event_id"`
	Problem string `json:"last_error"`
}

func (s *forwarding) deadLetters() []deadLetter {
	s.t.Helper()
	return jsonLines[deadLetter](s.t, s.calhook("dead-letters", "list", "--json").exits(0).stdout)
}

// destinationCheck runs doctor, which fails whatever the app does, since CalSpark has no secret.
func (s *forwarding) destinationCheck() string {
	s.t.Helper()
	type check struct{ Check, Status, Detail string }
	var found []string
	for _, c := range jsonLines[check](s.t, s.calhook("doctor", "--json").exits(1).stdout) {
		if c.Check == "destination" {
			found = append(found, c.Status+": "+c.Detail)
		}
	}
	return strings.Join(found, "\n")
}
