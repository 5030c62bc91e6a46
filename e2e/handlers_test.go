//go:build makers

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/internal/testkit"
)

// snippet is a page's first block of code in that language.
func snippet(page, language string) string {
	_, code, _ := strings.Cut(string(testkit.Must(os.ReadFile("../docs/"+page))), "```"+language+"\n")
	code, _, _ = strings.Cut(code, "```")
	return code
}

func TestMakersHandlersInTheManual(t *testing.T) {
	for language, args := range map[string][]string{
		"python": {"../../.venv/makers/bin/python", "-c"},
		"js":     {"node", "--input-type=module", "--eval"},
	} {
		t.Run(language, func(t *testing.T) {
			checkHandler(t, append(args, snippet("forwarding.md", language)))
		})
	}
}

// startHandler returns its URL, and a way to read what it has printed.
func startHandler(t *testing.T, args []string, secret string) (url string, printed func() string) {
	port := freePort()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = "makers"
	cmd.Env = append(os.Environ(), "WEBHOOK_SECRET="+secret, "PORT="+port, "PYTHONUTF8=1")
	background(t, cmd, port)
	log := cmd.Stdout.(*os.File).Name()
	return "http://127.0.0.1:" + port + "/", func() string { return string(testkit.Must(os.ReadFile(log))) }
}

func checkHandler(t *testing.T, args []string) {
	r := newRelay(t, forwardingVendor)
	var d forwarder.Destination
	d.Rotate()
	var printed func() string
	d.URL, printed = startHandler(t, args, d.Secret)

	// Each event gets a new instance, which reads the destination afresh.
	forward := func(id, body, want string) {
		t.Helper()
		r.forwardTo(d)
		r.receive(id, []byte(body))
		testkit.Must(r.poll(r.startForwarder(r.Endpoint)))
		if got := r.outcome(id); got != want {
			t.Errorf("%s is %q, want %q", id, got, want)
		}
		var event struct{ Text string }
		testkit.Check(t, json.Unmarshal([]byte(body), &event))
		// Python prints what follows the emoji as an escape.
		text, _, _ := strings.Cut(event.Text, " \u2028")
		if handled := strings.Contains(printed(), text); handled != strings.HasPrefix(want, "delivered") {
			t.Errorf("%s: handled is %t", id, handled)
		}
	}
	withText := func(text string) string { return fmt.Sprintf(`{"text": "%s"}`, text) }

	forward("awkward", awkwardBody("awkward"), "delivered 1 204")
	forward("4 MiB", withText(strings.Repeat("予", (4<<20-12)/3)), "delivered 1 204")

	d.Rotate()
	forward("old", withText("the app has the old secret"), "delivered 1 204")
	d.URL, printed = startHandler(t, args, d.Secret)
	forward("new", withText("the app has the new secret"), "delivered 1 204")

	for name, header := range map[string]http.Header{
		"no headers": {},
		"nonsense":   {"Webhook-Id": {"msg_1"}, "Webhook-Timestamp": {"soon"}, "Webhook-Signature": {"ë"}},
	} {
		request := testkit.Must(http.NewRequest(http.MethodPost, d.URL, strings.NewReader("{}")))
		request.Header = header
		response, err := http.DefaultClient.Do(request)
		testkit.Check(t, err)
		testkit.Check(t, response.Body.Close())
		if response.StatusCode != http.StatusBadRequest {
			t.Errorf("%s: it answered %s", name, response.Status)
		}
	}
	d = forwarder.Destination{URL: d.URL, Secret: foreignSecret}
	forward("forged", withText("signed with another secret"), "waiting 1 400")
}
