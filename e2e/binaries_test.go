package e2e

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/calhook/calhook/internal/local/dev"
	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/receiver"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/testkit/lambdarun"
	"github.com/calhook/calhook/internal/vendors"
)

func TestScenariosThroughTheBinaries(t *testing.T) {
	running, _ := runBinaries(t, serve(t, standin.New(testkit.Vendors...)).URL)
	runScenarios(t, running)
}

func TestScenariosThroughDev(t *testing.T) {
	server := testkit.Must(dev.Start(dev.Options{
		Listen: "127.0.0.1:0", AWSListen: "127.0.0.1:0", Vendors: testkit.Vendors,
		Getenv: func(string) string { return "" }, Report: func(context.Context, *receiver.Report) {},
	}))
	defer server.Close()
	runScenarios(t, overHTTP(t, server.APIURL, server.AWSURL))
}

func sample(v vendors.Vendor, id string) []byte {
	return testkit.Sign(v, vendors.Delivery{Event: vendors.Event{ID: id}, At: time.Now(), Secrets: []string{v.ExampleSecret()}}).Encode(v.Path(), time.Now(), false)
}

func expect(t *testing.T, f *lambdarun.Function, payload []byte, want string) {
	t.Helper()
	if reply := replyIn(f.Invoke(payload)); said(reply) != want {
		t.Fatalf("got %s (%s), want %s", said(reply), reply.Detail, want)
	}
}

func TestHeadersInAnyCase(t *testing.T) {
	endpoint := serve(t, standin.New(testkit.Vendors...)).URL
	respell := strings.NewReplacer("webhook-signature", "WEBHOOK-SIGNATURE", "calspark-signature", "Calspark-Signature", "calspark-event-id", "Calspark-Event-Id")
	for _, v := range testkit.Vendors {
		expect(t, start(t, command(v, endpoint)), []byte(respell.Replace(string(sample(v, "ev")))), accepted)
	}
}

func TestBadSettingStopsTheFunction(t *testing.T) {
	cmd := command(vendors.Calberry, serve(t, standin.New(testkit.Vendors...)).URL)
	cmd.Env = append(cmd.Env, "SECRET_ID=", "RETENTION_DAYS=1")
	out, err := cmd.CombinedOutput()
	var line struct{ Level, Cause string }
	testkit.Check(t, json.Unmarshal(out, &line))
	if err == nil || line.Level != "ERROR" || !strings.Contains(line.Cause, "SECRET_ID is not set") || !strings.Contains(line.Cause, `RETENTION_DAYS is "1"`) {
		t.Errorf("got %v: %s", err, out)
	}
}

func TestUnreachableSecretIsA503(t *testing.T) {
	cmd := command(vendors.Calberry, serve(t, standin.New(testkit.Vendors...)).URL)
	down := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	cmd.Env = append(cmd.Env, "AWS_ENDPOINT_URL_SECRETS_MANAGER="+down.URL)
	expect(t, start(t, cmd), sample(vendors.Calberry, "ev"), "503 secret_unavailable")
}

func TestKilledAfterEachCall(t *testing.T) {
	v := vendors.Calberry
	for operation, retry := range map[string]string{"PutItem": accepted, "SendMessage": accepted, "UpdateItem": duplicate} {
		standIn := standin.New(testkit.Vendors...)
		var victim atomic.Pointer[exec.Cmd]
		server := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			standIn.ServeHTTP(w, r) // the reply is not flushed until this returns
			if cmd := victim.Load(); cmd != nil && standin.Operation(r) == operation {
				_ = cmd.Process.Kill()
			}
		}))
		f := start(t, command(v, server.URL))
		victim.Store(f.Cmd)
		if _, err := f.Invoke(sample(v, "ev")); err == nil {
			t.Fatalf("it answered after being killed at %s", operation)
		}
		victim.Store(nil)
		expect(t, start(t, command(v, server.URL)), sample(v, "ev"), retry)
		if n := len(testkit.Open(stack.LocalSDK(server.URL)).Drain(v.Name)); n != 1 {
			t.Errorf("killed at %s: %d messages", operation, n)
		}
	}
}

type generation struct{}

// A freeze can leave connections closed, or open but never answering.
func TestConnectionsDieWhileIdle(t *testing.T) {
	v, standIn := vendors.CalSpark, standin.New(testkit.Vendors...)
	var living atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Context().Value(generation{}) == living.Load() {
			standIn.ServeHTTP(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	server.Config.ConnContext = func(ctx context.Context, _ net.Conn) context.Context {
		return context.WithValue(ctx, generation{}, living.Load())
	}
	// Over HTTP/2, a second attempt would share the dead connection.
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	roots := startTLS(t, server)

	cmd := command(v, server.URL)
	cmd.Env = append(cmd.Env, "AWS_CA_BUNDLE="+roots)
	f := start(t, cmd)
	expect(t, f, sample(v, "first"), accepted)
	server.CloseClientConnections()
	expect(t, f, sample(v, "after closing"), accepted)
	living.Add(1)
	expect(t, f, sample(v, "after silence"), accepted)
}

type openedDuringInit struct{}

func TestFirstRequestUsesTheConnectionsOfInit(t *testing.T) {
	standIn := standin.New(testkit.Vendors...)
	cmd := command(vendors.Calberry, serve(t, standIn).URL)
	var requested atomic.Bool
	var onOld atomic.Int32
	handshakes := make(chan bool, 16)
	for _, service := range []string{"DYNAMODB", "SQS"} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			operation := standin.Operation(r)
			if operation != "" && !requested.Load() {
				t.Errorf("init called %s", operation)
			}
			if (operation == "PutItem" || operation == "SendMessage") && r.Context().Value(openedDuringInit{}) == true {
				onOld.Add(1)
			}
			standIn.ServeHTTP(w, r)
		}))
		server.Config.ConnContext = func(ctx context.Context, _ net.Conn) context.Context {
			return context.WithValue(ctx, openedDuringInit{}, !requested.Load())
		}
		server.TLS = &tls.Config{VerifyConnection: func(tls.ConnectionState) error {
			handshakes <- true
			return nil
		}}
		cmd.Env = append(cmd.Env, "SSL_CERT_FILE="+startTLS(t, server), "AWS_ENDPOINT_URL_"+service+"="+server.URL)
	}
	f := start(t, cmd)
	for range 2 {
		select {
		case <-handshakes:
		case <-time.After(time.Minute):
			t.Fatal("init did not connect")
		}
	}
	time.Sleep(200 * time.Millisecond) // nothing shows when the client has pooled them
	requested.Store(true)
	expect(t, f, sample(vendors.Calberry, "ev"), accepted)
	if n := onOld.Load(); n < 2 {
		t.Errorf("%d of the claim and the send used a connection of init", n)
	}
}

// startTLS returns a file with the server's certificate.
func startTLS(t *testing.T, server *httptest.Server) string {
	server.StartTLS()
	t.Cleanup(server.Close)
	roots := filepath.Join(t.TempDir(), "roots.pem")
	testkit.Check(t, os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return roots
}
