//go:build makers

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/testkit/lambdarun"
	"github.com/calhook/calhook/internal/vendors"
)

// Each is a good secret for every preset. The receiver has the first two.
const (
	currentSecret  = "whsec_bWFkZSB1cCwgYW5kIGluIHVzZSBub3c/Pz8+"
	previousSecret = "whsec_bWFkZSB1cCwgYW5kIHJlcGxhY2VkIGxhdGVseQ=="
	foreignSecret  = "whsec_bWFkZSB1cCwgYW5kIG5ldmVyIHN0b3JlZA=="
)

// A maker pairs a preset with its vendor's own library.
type maker struct {
	language, library string
	vendor            vendors.Vendor
	onlyVerifies      bool
	// both joins two signature headers, for a vendor that sends one for each secret.
	both func(first, second string) string
}

var makers = []maker{
	{language: "python", library: "stripe", vendor: vendors.Stripe, both: joinPairs},
	{language: "node", library: "octokit", vendor: vendors.GitHub},
	{language: "python", library: "standardwebhooks", vendor: vendors.Standard, both: joinList},
	{language: "node", library: "standardwebhooks", vendor: vendors.Standard, both: joinList},
	{language: "python", library: "svix", vendor: vendors.Standard, both: joinList},
	{language: "python", library: "shopifyapp", vendor: vendors.Shopify, onlyVerifies: true},
	{language: "python", library: "slack-sdk", vendor: vendors.Slack},
}

func joinList(first, second string) string { return first + " " + second }

func joinPairs(first, second string) string {
	_, digest, _ := strings.Cut(second, ",")
	return first + "," + digest
}

// awkwardBody suits every preset, and would not survive being decoded, normalised or trimmed.
func awkwardBody(id string) string {
	const text = "Zoë Zoe\u0308 予約 🎉 \u2028 \\u00e9 <&> 100%"
	return fmt.Sprintf("{\"id\": %[1]q,\t\"event_id\":%[1]q, \"object\":\"event\", \"type\":\"a.type\", \"text\":\"%s\"}\r\n", id, text)
}

func tampered(request gateway.Request) gateway.Request {
	request.Body = bytes.Replace(request.Body, []byte("ë"), []byte("é"), 1)
	return request
}

func TestMakers(t *testing.T) {
	for _, m := range makers {
		t.Run(m.language+"/"+m.library, func(t *testing.T) {
			lib := startLibrary(t, m.language, m.library)
			t.Run("it verifies calhook", func(t *testing.T) { checkLibraryVerifies(t, m, lib) })
			t.Run("the receiver agrees with it", func(t *testing.T) { checkReceiverAgrees(t, m, lib) })
			if !m.onlyVerifies {
				t.Run("the receiver verifies it", func(t *testing.T) { checkReceiverVerifies(t, m, lib) })
			}
		})
	}
}

func checkLibraryVerifies(t *testing.T, m maker, lib library) {
	for name, sign := range map[string]signer{"event": calhookEvent, "send": calhookSend} {
		expect := func(what string, request gateway.Request, secret string, want bool) {
			t.Helper()
			if lib.verifies(t, request, secret) != want {
				t.Errorf("calhook %s, %s: the verdict is not %t", name, what, want)
			}
		}
		expect("the sample", sign(t, "", m.vendor.Name, "--secret", currentSecret), currentSecret, true)

		request := sign(t, awkwardBody("ev"), m.vendor.Name, "-", "--secret", currentSecret)
		if string(request.Body) != awkwardBody("ev") {
			t.Errorf("calhook %s changed the body to %q", name, request.Body)
		}
		expect("a file", request, currentSecret, true)
		expect("a tampered body", tampered(request), currentSecret, false)
		expect("another secret", request, previousSecret, false)

		if m.both != nil {
			request = sign(t, awkwardBody("ev"), m.vendor.Name, "-", "--secret", previousSecret, "--secret", currentSecret)
			expect("the first of two secrets", request, previousSecret, true)
			expect("the second of two secrets", request, currentSecret, true)
			expect("neither of two secrets", request, foreignSecret, false)
		}
	}
}

// This is all that ties the receiver to a library that cannot sign.
func checkReceiverAgrees(t *testing.T, m maker, lib library) {
	r := startRotated(t, m.vendor)
	for id, secret := range map[string]string{"ev_current": currentSecret, "ev_previous": previousSecret} {
		args := []string{m.vendor.Name, "-", "--secret", secret}
		if m.vendor.ID.Header != "" {
			args = append(args, "--id", id)
		}
		request := calhookEvent(t, awkwardBody(id), args...)
		if !lib.verifies(t, request, secret) || lib.verifies(t, tampered(request), secret) {
			t.Errorf("%s: the library disagrees", id)
		}
		r.expect(id, tampered(request), "400 bad_signature")
		r.expect(id, request, "200 accepted")
	}
}

func checkReceiverVerifies(t *testing.T, m maker, lib library) {
	r := startRotated(t, m.vendor)
	now := time.Now()
	signed := func(id, secret string) gateway.Request { return lib.sign(t, id, awkwardBody(id), secret, now) }

	r.expect("ev_1", tampered(signed("ev_1", currentSecret)), "400 bad_signature")
	r.expect("ev_1", signed("ev_1", foreignSecret), "400 bad_signature")
	r.expect("ev_1", signed("ev_1", currentSecret), "200 accepted")
	r.expect("ev_1", signed("ev_1", currentSecret), "200 duplicate")
	r.expect("ev_2", signed("ev_2", previousSecret), "200 accepted")
	if m.library != "octokit" { // it signs no time
		r.expect("ev_3", lib.sign(t, "ev_3", awkwardBody("ev_3"), currentSecret, now.Add(-6*time.Minute)), "400 stale_timestamp")
	}
	if m.both == nil {
		return
	}
	for id, pair := range map[string][2]string{"ev_first": {currentSecret, foreignSecret}, "ev_second": {foreignSecret, currentSecret}} {
		request, second := signed(id, pair[0]), signed(id, pair[1])
		for name := range request.Header {
			if strings.HasSuffix(name, "-Signature") {
				request.Header.Set(name, m.both(request.Header.Get(name), second.Header.Get(name)))
			}
		}
		r.expect(id, request, "200 accepted")
	}
}

// By default GitHub sends a form, and signs that.
func TestMakersFormFromGitHub(t *testing.T) {
	r := startRotated(t, vendors.GitHub)
	form := url.Values{"payload": {awkwardBody("ev")}}.Encode()
	r.expect("ev", startLibrary(t, "node", "octokit").sign(t, "ev", form, currentSecret, time.Now()), "200 accepted")
}

// rotated is a built function whose secret has just been replaced.
type rotated struct {
	t        *testing.T
	vendor   vendors.Vendor
	account  testkit.Account
	function *lambdarun.Function
}

func startRotated(t *testing.T, v vendors.Vendor) rotated {
	endpoint := serve(t, withOldPreviousSecret(standin.New(v))).URL
	account := testkit.Open(stack.LocalSDK(endpoint))
	account.PutSecret(v.Name, previousSecret)
	account.PutSecret(v.Name, currentSecret)
	return rotated{t, v, account, start(t, command(v, endpoint))}
}

// withOldPreviousSecret backdates that secret. One replaced within minutes counts as a mistake, and ends at once.
func withOldPreviousSecret(standIn http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if standin.Operation(r) != "GetSecretValue" {
			standIn.ServeHTTP(w, r)
			return
		}
		recorded := httptest.NewRecorder()
		standIn.ServeHTTP(recorded, r)
		var version map[string]any
		testkit.Must(0, json.Unmarshal(recorded.Body.Bytes(), &version))
		if version["SecretString"] == previousSecret {
			version["CreatedDate"] = time.Now().AddDate(0, -1, 0).Unix()
		}
		w.WriteHeader(recorded.Code)
		testkit.Must(0, json.NewEncoder(w).Encode(version))
	})
}

// expect checks the answer, and that the queue has the event's awkwardBody only if it was accepted.
func (r rotated) expect(id string, request gateway.Request, want string) {
	r.t.Helper()
	expect(r.t, r.function, request.Encode(r.vendor.Path(), time.Now(), false), want)
	var queued, wantQueued string
	for _, m := range r.account.Drain(r.vendor.Name) {
		queued += m.EventID + " " + string(m.Body)
	}
	if want == "200 accepted" {
		wantQueued = id + " " + awkwardBody(id)
	}
	if queued != wantQueued {
		r.t.Errorf("after %s the queue has %q, want %q", want, queued, wantQueued)
	}
}

// A signer runs a command of calhook with some input, and returns the request that it made.
type signer func(t *testing.T, input string, args ...string) gateway.Request

func calhookEvent(t *testing.T, input string, args ...string) gateway.Request {
	return testkit.Must(gateway.Decode(runCalhook(t, input, append([]string{"event"}, args...)), 4<<20))
}

func calhookSend(t *testing.T, input string, args ...string) gateway.Request {
	received := make(chan gateway.Request, 1)
	server := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received <- gateway.Request{Header: r.Header, Body: testkit.Must(io.ReadAll(r.Body))}
		_, _ = io.WriteString(w, `{"result":"accepted"}`)
	}))
	runCalhook(t, input, append([]string{"send", "--url", server.URL}, args...))
	return <-received
}

// runCalhook runs in an empty folder, where a name can only mean its preset.
func runCalhook(t *testing.T, input string, args []string) []byte {
	cmd := exec.Command(filepath.Join(binaries, "calhook"), args...)
	cmd.Dir = t.TempDir()
	cmd.Stdin = strings.NewReader(input)
	out, err := output(cmd)
	testkit.Check(t, err)
	return out
}
