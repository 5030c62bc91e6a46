//go:build deploy

package deploy

import (
	"encoding/pem"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/calhook/calhook/pkg/verify"
)

// trustApps makes calhook and the emulator's functions trust the one certificate
// that every httptest server has.
func trustApps() error {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	roots := filepath.Join(scratch, "roots.pem")
	err := os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600)
	if err != nil {
		return err
	}
	return os.Setenv("SSL_CERT_FILE", roots)
}

// An app is a user's HTTPS server on loopback.
type app struct {
	*httptest.Server
	failing  atomic.Bool
	requests atomic.Int32

	mu    sync.Mutex
	taken map[string]appRequest // by event id
}

type appRequest struct {
	header http.Header
	body   []byte
	at     time.Time
}

func newApp(t *testing.T) *app {
	a := &app{taken: map[string]appRequest{}}
	a.Server = httptest.NewTLSServer(a)
	t.Cleanup(a.Close)
	return a
}

func (a *app) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.requests.Add(1)
	body, err := io.ReadAll(r.Body)
	if err != nil || a.failing.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.taken[r.Header.Get("Calhook-Event-Id")] = appRequest{r.Header, body, time.Now()}
}

func (a *app) events() map[string]appRequest {
	a.mu.Lock()
	defer a.mu.Unlock()
	return maps.Clone(a.taken)
}

// takes waits for an event, which must be whole and signed with the secret.
func (a *app) takes(t *testing.T, id, body, secret string) http.Header {
	t.Helper()
	// On a slow machine, an event may have begun its wait of two minutes.
	if !within(3*time.Minute, func() bool { return a.events()[id].header != nil }) {
		t.Fatalf("%s did not reach the app", id)
	}
	r := a.events()[id]
	equal(t, "the body of "+id, digest(string(r.body)), digest(body))
	must(t, verify.Standard.VerifyRequest(r.header, r.body, r.at, time.Minute, secret))
	return r.header
}
