package main

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/pkg/verify"
)

const appTime = 100 * time.Millisecond

// An app is the user's. It takes only signed requests with a body that it expects.
type app struct {
	*httptest.Server
	// delivered gets the time at which each request came that was answered 2xx.
	delivered chan time.Time

	mu sync.Mutex
	// awaited has the bodies still to come, and whether each is to fail first.
	awaited map[string]bool
}

func startApp(events int) *app {
	a := &app{delivered: make(chan time.Time, events), awaited: map[string]bool{}}
	a.Server = httptest.NewUnstartedServer(a)
	a.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	a.StartTLS()
	return a
}

func (a *app) expect(body []byte, failOnce bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.awaited[string(body)] = failOnce
}

func (a *app) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	arrived := time.Now()
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = verify.Standard.VerifyRequest(r.Header, body, arrived, verify.DefaultTolerance, secrets.Base64Example)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	status := a.take(string(body))
	time.Sleep(time.Until(arrived.Add(appTime)))
	w.WriteHeader(status)
	if status == http.StatusNoContent {
		a.delivered <- arrived
	}
}

// take refuses a repeat, which then stays in the queue and fails the run.
func (a *app) take(body string) (status int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	fail, awaited := a.awaited[body]
	switch {
	case !awaited:
		return http.StatusConflict
	case fail:
		a.awaited[body] = false
		return http.StatusInternalServerError
	}
	delete(a.awaited, body)
	return http.StatusNoContent
}

// next waits for a delivery, and gives the time at which it came.
func (a *app) next() time.Time {
	select {
	case at := <-a.delivered:
		return at
	case <-time.After(20 * time.Second):
		panic("an event never reached the app")
	}
}
