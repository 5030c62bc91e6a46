package testkit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/ops/stack"
)

// A Fault is one way for a call to go wrong.
type Fault string

// The faults.
const (
	None         Fault = ""
	Error        Fault = "error"
	Throttle     Fault = "throttle"
	Denied       Fault = "denied"
	ReplyLost    Fault = "applied, reply lost"
	Hang         Fault = "hang"
	Slow         Fault = "slow"         // applied after SlowBy
	Late         Fault = "applied late" // after LateBy, when the caller is long gone
	KilledBefore Fault = "killed before"
	KilledAfter  Fault = "killed after"
)

// The delays of Slow and Late.
const (
	SlowBy = 1500 * time.Millisecond
	LateBy = 90 * time.Second
)

// Faults lists every fault.
var Faults = []Fault{Error, Throttle, Denied, ReplyLost, Hang, Slow, Late, KilledBefore, KilledAfter}

// A Network carries one process's calls to a handler. It uses no sockets, so
// it runs under testing/synctest's clock.
type Network struct {
	Handler http.Handler
	Latency time.Duration
	// Applied, if set, hears of each call that the handler took without error.
	Applied func(call string)

	mu     sync.Mutex
	rule   func(call string) Fault
	calls  map[string]int
	killed bool
}

// SDK is a configuration whose calls go over the network.
func (n *Network) SDK() aws.Config {
	sdk := stack.LocalSDK("http://localhost")
	sdk.HTTPClient = n
	return sdk
}

// Break sets the rule that picks each call's fault. Nil mends the network.
func (n *Network) Break(rule func(call string) Fault) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.rule = rule
}

// Always is a rule that breaks every call with that name.
func Always(name string, fault Fault) func(string) Fault {
	return func(call string) Fault {
		if call != name {
			return None
		}
		return fault
	}
}

// Once is a rule that breaks the first call with that name.
func Once(name string, fault Fault) func(string) Fault {
	return func(call string) (f Fault) {
		if call == name {
			f, fault = fault, None
		}
		return f
	}
}

// Calls returns how often each call was tried since it was last asked.
func (n *Network) Calls() (calls map[string]int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	calls, n.calls = n.calls, nil
	return calls
}

// Killed reports whether the process died. Nothing that it does afterward has
// any effect, and its answer must be ignored.
func (n *Network) Killed() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.killed
}

// callName is the pipeline's name for a call, or else the operation's.
func callName(r *http.Request, body []byte) string {
	switch op := standin.Operation(r); {
	case op == "PutItem" && bytes.Contains(body, []byte(`"pin#`)):
		return "pin"
	case op == "PutItem" && bytes.Contains(body, []byte(`"sweep#`)):
		return "save"
	case op == "PutObject":
		folder := strings.Split(r.URL.Path, "/")[2]
		return map[string]string{"bodies": "upload", "messages": "copy", "refused": "keep"}[folder]
	case op == "PutItem":
		return "claim"
	case op == "SendMessage":
		return "send"
	case op == "UpdateItem":
		return "confirm"
	case op == "GetSecretValue" && bytes.Contains(body, []byte("AWSPREVIOUS")):
		return "previous"
	case op == "GetSecretValue":
		return "secret"
	default:
		return op
	}
}

func (n *Network) pick(call string) (fault Fault) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.killed {
		return KilledBefore
	}
	if n.calls == nil {
		n.calls = map[string]int{}
	}
	n.calls[call]++
	if n.rule != nil {
		fault = n.rule(call)
	}
	n.killed = fault == KilledBefore || fault == KilledAfter
	return fault
}

// Do is the SDK's HTTP client.
func (n *Network) Do(r *http.Request) (*http.Response, error) {
	if err := r.Context().Err(); err != nil || r.Method == http.MethodHead {
		return nil, errors.Join(err, errors.New("nothing to send"))
	}
	body := Must(io.ReadAll(cmp.Or(r.Body, io.ReadCloser(http.NoBody))))
	call := callName(r, body)
	fault, delay := n.pick(call), n.Latency
	reset := errors.New("connection reset")
	switch fault {
	case Error:
		return refuse(r, http.StatusInternalServerError, "InternalServerError"), nil
	case Throttle:
		return refuse(r, http.StatusBadRequest, "ThrottlingException"), nil
	case Denied:
		return refuse(r, http.StatusBadRequest, "AccessDeniedException"), nil
	case KilledBefore:
		return nil, reset
	case Hang:
		<-r.Context().Done()
		return nil, r.Context().Err()
	case Slow:
		delay = SlowBy
	case Late:
		delay = LateBy
	}

	// A request that has left is applied, whether or not the caller still waits.
	sent := r.Clone(context.Background())
	sent.Header.Set("Content-Length", strconv.Itoa(len(body)))
	sent.Body = io.NopCloser(bytes.NewReader(body))
	replies := make(chan *http.Response, 1)
	time.AfterFunc(delay, func() {
		w := httptest.NewRecorder()
		n.Handler.ServeHTTP(w, sent)
		if w.Code == http.StatusOK && n.Applied != nil {
			n.Applied(call)
		}
		replies <- w.Result()
	})
	select {
	case <-r.Context().Done():
		return nil, r.Context().Err()
	case reply := <-replies:
		if fault == ReplyLost || fault == KilledAfter {
			return nil, reset
		}
		return reply, nil
	}
}

func refuse(r *http.Request, status int, code string) *http.Response {
	w := httptest.NewRecorder()
	w.WriteHeader(status)
	if r.Header.Get("X-Amz-Target") == "" { // S3
		_, _ = w.WriteString("<Error><Code>" + code + "</Code><Message>injected fault</Message></Error>")
	} else {
		_, _ = w.WriteString(`{"__type":"` + code + `","message":"injected fault"}`)
	}
	return w.Result()
}
