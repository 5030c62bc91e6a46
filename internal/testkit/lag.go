package testkit

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/calhook/calhook/internal/local/standin"
)

// LagSecrets makes each read of a stage give what it held a while ago, as
// Secrets Manager's may. A stage that lag does not name is read as it is now.
func LagSecrets(next http.Handler, lag map[string]time.Duration) http.Handler {
	return &lagging{next: next, lag: lag}
}

type lagging struct {
	next http.Handler
	lag  map[string]time.Duration

	mu   sync.Mutex
	past []staleRead // oldest first
}

type secretRead struct {
	SecretID     string `json:"SecretId"`
	VersionStage string
}

type staleRead struct {
	secretRead
	until  time.Time
	answer *httptest.ResponseRecorder
}

func (l *lagging) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	operation := standin.Operation(r)
	if !strings.Contains(operation, "Secret") {
		l.next.ServeHTTP(w, r)
		return
	}
	body := Must(io.ReadAll(r.Body))
	r.Body = io.NopCloser(bytes.NewReader(body))
	var asked secretRead
	Must(0, json.Unmarshal(body, &asked))

	l.mu.Lock()
	defer l.mu.Unlock()
	if operation != "GetSecretValue" {
		l.remember(r, asked.SecretID)
		l.next.ServeHTTP(w, r)
		return
	}
	for _, old := range l.past {
		if old.secretRead == asked && time.Now().Before(old.until) {
			maps.Copy(w.Header(), old.answer.Header())
			w.WriteHeader(old.answer.Code)
			Must(w.Write(old.answer.Body.Bytes()))
			return
		}
	}
	l.next.ServeHTTP(w, r)
}

// remember keeps the answers that a write is about to change.
func (l *lagging) remember(write *http.Request, id string) {
	for stage, lag := range l.lag {
		old := staleRead{secretRead{id, stage}, time.Now().Add(lag), httptest.NewRecorder()}
		read := write.Clone(write.Context())
		read.Header.Set("X-Amz-Target", "secretsmanager.GetSecretValue")
		read.Body = io.NopCloser(bytes.NewReader(Must(json.Marshal(old.secretRead))))
		l.next.ServeHTTP(old.answer, read)
		l.past = append(l.past, old)
	}
}
