// Package lambdarun runs a function's process behind a loopback Lambda Runtime
// API, for tests and benchmarks.
package lambdarun

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strconv"
	"time"
)

const timeout = 10 * time.Second // the template's

// A Function is one execution environment: it takes one invocation at a time.
type Function struct {
	Cmd *exec.Cmd

	api     *httptest.Server
	events  chan []byte
	results chan result
	exited  chan struct{}
}

type result struct {
	payload []byte
	err     error
}

// Env is the environment that Lambda would give, with every AWS call sent to
// endpoint under dummy credentials.
func Env(name, endpoint string) []string {
	return []string{
		"AWS_LAMBDA_FUNCTION_NAME=" + name,
		"AWS_REGION=us-east-1",
		"AWS_ENDPOINT_URL=" + endpoint,
		"AWS_ACCESS_KEY_ID=local",
		"AWS_SECRET_ACCESS_KEY=local",
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=none",
		"AWS_SHARED_CREDENTIALS_FILE=none",
	}
}

// Start runs cmd, adding the API's address to its environment.
func Start(cmd *exec.Cmd) (*Function, error) {
	f := &Function{Cmd: cmd, events: make(chan []byte), results: make(chan result, 1), exited: make(chan struct{})}
	const base = "/2018-06-01/runtime/invocation/"
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+base+"next", f.next)
	routes.HandleFunc("POST "+base+"{id}/{kind}", f.finish)
	f.api = httptest.NewServer(routes)
	cmd.Env = append(cmd.Env, "AWS_LAMBDA_RUNTIME_API="+f.api.Listener.Addr().String())
	if err := cmd.Start(); err != nil {
		f.api.Close()
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // Invoke reports ProcessState
		close(f.exited)
	}()
	return f, nil
}

func (f *Function) next(w http.ResponseWriter, r *http.Request) {
	select {
	case payload := <-f.events:
		w.Header().Set("Lambda-Runtime-Aws-Request-Id", rand.Text()+"0123456789") // as long as a UUID
		w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(time.Now().Add(timeout).UnixMilli(), 10))
		w.Header().Set("Content-Length", strconv.Itoa(len(payload)))
		_, _ = w.Write(payload) // a dead process is noticed by its exit
	case <-r.Context().Done():
	}
}

func (f *Function) finish(w http.ResponseWriter, r *http.Request) {
	payload, err := io.ReadAll(r.Body)
	if r.PathValue("kind") != "response" {
		err = fmt.Errorf("a Lambda error: %s", payload)
	}
	w.WriteHeader(http.StatusAccepted)
	f.results <- result{payload, err}
}

// Invoke hands over one event and waits for the answer.
func (f *Function) Invoke(payload []byte) ([]byte, error) {
	late := time.After(timeout)
	for events := f.events; ; events = nil {
		select {
		case events <- payload:
		case r := <-f.results:
			return r.payload, r.err
		case <-f.exited:
			return nil, fmt.Errorf("the process ended: %s", f.Cmd.ProcessState)
		case <-late:
			return nil, errors.New("the function timed out")
		}
	}
}

// Stop kills the process and waits for it.
func (f *Function) Stop() {
	_ = f.Cmd.Process.Kill() // it may have ended already
	<-f.exited
	f.api.Close()
}
