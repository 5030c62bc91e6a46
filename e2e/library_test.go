//go:build makers

package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/testkit"
)

// A library is one that a vendor publishes, running behind a script in makers/.
type library struct {
	name string
	in   *json.Encoder
	out  *json.Decoder
}

type libraryCall struct {
	Library string            `json:"library"`
	Action  string            `json:"action"`
	Secret  string            `json:"secret"`
	ID      string            `json:"id"`
	Body    string            `json:"body"`
	Headers map[string]string `json:"headers"`
	At      int64             `json:"at"`
}

func startLibrary(t *testing.T, language, name string) library {
	cmd := exec.Command("../.venv/makers/bin/python", "makers/libraries.py")
	if language == "node" {
		cmd = exec.Command("node", "makers/libraries.js")
	}
	cmd.Stderr = os.Stderr
	in := testkit.Must(cmd.StdinPipe())
	out := testkit.Must(cmd.StdoutPipe())
	testkit.Check(t, cmd.Start())
	t.Cleanup(func() {
		testkit.Check(t, in.Close())
		testkit.Check(t, cmd.Wait())
	})
	return library{name, json.NewEncoder(in), json.NewDecoder(out)}
}

func (l library) ask(t *testing.T, call libraryCall, answer any) {
	t.Helper()
	call.Library = l.name
	testkit.Check(t, l.in.Encode(call))
	testkit.Check(t, l.out.Decode(answer))
}

// sign makes a request with no header but those that the script gives.
func (l library) sign(t *testing.T, id, body, secret string, at time.Time) gateway.Request {
	t.Helper()
	var headers map[string]string
	l.ask(t, libraryCall{Action: "sign", Secret: secret, ID: id, Body: body, At: at.Unix()}, &headers)
	request := gateway.Request{Header: http.Header{}, Body: []byte(body)}
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	return request
}

func (l library) verifies(t *testing.T, request gateway.Request, secret string) (valid bool) {
	t.Helper()
	headers := map[string]string{}
	for name := range request.Header {
		headers[strings.ToLower(name)] = request.Header.Get(name)
	}
	l.ask(t, libraryCall{Action: "verify", Secret: secret, Body: string(request.Body), Headers: headers}, &valid)
	return valid
}
