package forwarder_test

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/pkg/message"
)

func raw(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		connection, _, _ := w.(http.Hijacker).Hijack()
		_, _ = io.WriteString(connection, text)
		_ = connection.Close()
	}
}

func endless(status int, pause time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(status)
		for r.Context().Err() == nil {
			_, _ = io.WriteString(w, "password")
			w.(http.Flusher).Flush()
			time.Sleep(pause)
		}
	}
}

// These use real sockets, on loopback.
func TestAnAppsFaultsCostOnlyTime(t *testing.T) {
	serve := func(h http.HandlerFunc) string {
		server := httptest.NewServer(h)
		t.Cleanup(server.Close)
		return server.URL
	}
	closed := httptest.NewServer(nil)
	untrusted := httptest.NewUnstartedServer(answer(200))
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	hang := func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}

	cases := map[string]string{
		closed.URL:    "the app refused the connection",
		untrusted.URL: "the app's TLS certificate is expired, untrusted or for another host",
		strings.Replace(serve(answer(200)), "http", "https", 1): "the TLS handshake with the app failed",
		serve(hang):                "the app did not answer in time",
		serve(raw("")):             "the app closed the connection with no answer",
		serve(raw("password\r\n")): "the app's answer was not valid HTTP",
		serve(answer(307, "Location", serve(answer(200)))): "the app answered 307, and a redirect is not followed",
		serve(answer(400)):                    "the app answered 400",
		serve(answer(410)):                    "the app answered 410",
		serve(answer(429)):                    "the app answered 429",
		serve(endless(500, 0)):                "the app answered 500",
		serve(endless(200, 0)):                "",
		serve(endless(202, time.Millisecond)): "",
	}
	closed.Close()
	for address, want := range cases {
		r := newRig(t)
		if strings.Contains(want, "in time") {
			r.timeout = 4 * time.Second
		}
		r.forwardTo(address + "/password")
		r.enqueue(message.Message{EventID: "ev"})
		testkit.Check(t, r.poll())
		waiting := testkit.Must(r.SQS.GetQueueAttributes(t.Context(), &sqs.GetQueueAttributesInput{
			QueueUrl: new(r.QueueURL("calberry")), AttributeNames: []types.QueueAttributeName{"All"},
		})).Attributes["ApproximateNumberOfMessagesNotVisible"]
		if got := r.status("ev").Problem; got != want || (waiting == "0") != (want == "") {
			t.Errorf("got %q with %s waiting, want %q", got, waiting, want)
		}
		if text := r.log.String(); strings.Contains(text, "password") || strings.Contains(text, "127.0.0.1") {
			t.Errorf("the log has %s", text)
		}
	}
}

// The error is made here, since a real one would need a query to leave this machine.
func TestADNSErrorNamesNoHost(t *testing.T) {
	err := &url.Error{Op: "Post", URL: appURL, Err: &net.OpError{Op: "dial", Err: &net.DNSError{Name: "password.example", IsNotFound: true}}}
	if got := forwarder.Describe(err); got != "DNS gave no address for the app's host" {
		t.Errorf("got %q", got)
	}
}

var urls = map[string]string{
	" \"HTTPS://a.example/x?k=1\"\r\n": "https://a.example/x?k=1",
	"<http://localhost:8000/a>":        "http://localhost:8000/a",
	"http://[::1]/":                    "http://[::1]/",
	"":                                 "", "a.example/x": "", "ftp://a.example": "", "https://": "", "https://a.example/a b": "",
	"http://a.example": "", "http://localhost.a.example": "", "http://127.0.0.1@a.example": "",
}

func TestParseURL(t *testing.T) {
	for typed, want := range urls {
		if got, err := forwarder.ParseURL(typed, true); got != want || (err != nil && strings.Contains(err.Error(), "example")) {
			t.Errorf("%q: got %q, %v", typed, got, err)
		}
		if got, _ := forwarder.ParseURL(typed, false); strings.HasPrefix(got, "http:") {
			t.Errorf("%q passed for a deployed stack", typed)
		}
	}
}

func FuzzParseURL(f *testing.F) {
	for typed := range urls {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		address, err := forwarder.ParseURL(typed, true)
		if err != nil {
			return
		}
		u, err := url.Parse(address)
		if err != nil || (u.Scheme != "https" && !strings.EqualFold(u.Hostname(), "localhost") && !net.ParseIP(strings.Split(u.Hostname(), "%")[0]).IsLoopback()) {
			t.Fatalf("%q became %q", typed, address)
		}
	})
}

// An app closes its idle connections while the function is frozen and cannot notice.
func TestAConnectionThatDiedWhileIdleCostsNoAttempt(t *testing.T) {
	var used sync.Map
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, reused := used.LoadOrStore(r.RemoteAddr, true)
		if reused || r.Header["Idempotency-Key"] != nil {
			raw("")(w, r)
		}
	}))
	defer app.Close()
	d := testkit.Must(forwarder.Local(app.URL))
	for _, id := range []string{"first", "second"} {
		reply := d.Post(t.Context(), message.Message{EventID: id, Body: []byte("{}")}, 1)
		if reply.Status != 200 {
			t.Errorf("%s: %s", id, reply.Problem)
		}
	}
}
