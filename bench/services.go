package main

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/testkit"
)

const (
	connectTime = 4 * time.Millisecond
	stallTime   = 2 * time.Second

	s3BytesASecond = 80e6

	systemRoots = "/etc/ssl/certs/ca-certificates.crt"
)

var serviceTimes = map[string]time.Duration{
	"DYNAMODB": 5 * time.Millisecond, "SQS": 10 * time.Millisecond, "SECRETS_MANAGER": 25 * time.Millisecond,
	"S3": 20 * time.Millisecond,
}

var certificate tls.Certificate

// makeCertificates writes the system's roots with ours added, and ours alone.
func makeCertificates() {
	key := testkit.Must(rsa.GenerateKey(rand.Reader, 2048))
	template := &x509.Certificate{
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "bench"
	der := testkit.Must(x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key))
	certificate = tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
	ours := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	testkit.Must(0, os.WriteFile(work("ours.pem"), ours, 0o600))
	testkit.Must(0, os.WriteFile(work("bundle.pem"), slices.Concat(testkit.Must(os.ReadFile(systemRoots)), ours), 0o600))
}

// services is one stand-in behind a TLS server for each service.
type services struct {
	*standin.Server
	servers map[string]*httptest.Server

	instant    atomic.Bool  // no simulated time, for long runs
	stallEvery atomic.Int64 // if not zero, every nth call stalls
	calls      atomic.Int64
	trouble    atomic.Pointer[trouble]
}

func startServices() *services {
	s := &services{Server: standin.New(testkit.Vendors...), servers: map[string]*httptest.Server{}}
	for name, delay := range serviceTimes {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if every := s.stallEvery.Load(); every > 0 && s.calls.Add(1)%every == 0 {
				time.Sleep(stallTime)
			}
			// The stand-in's own work is part of the simulated time.
			due := time.Now().Add(delay)
			if t := s.trouble.Load(); t != nil && t.refuses(w, r, &due) {
				return
			}
			reply := httptest.NewRecorder()
			s.ServeHTTP(reply, r)
			if name == "S3" {
				moved := float64(r.ContentLength) + float64(reply.Body.Len())
				due = due.Add(time.Duration(moved / s3BytesASecond * float64(time.Second)))
			}
			if !s.instant.Load() {
				time.Sleep(time.Until(due))
			}
			maps.Copy(w.Header(), reply.Header())
			w.WriteHeader(reply.Code)
			_, _ = reply.Body.WriteTo(w) // the caller may have hung up
		}))
		server.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
			time.Sleep(connectTime)
			return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
		}, Certificates: []tls.Certificate{certificate}}
		server.Config.ErrorLog = log.New(io.Discard, "", 0) // a stopped process leaves handshakes half done
		server.StartTLS()
		s.servers[name] = server
	}
	return s
}

func (s *services) close() {
	for _, server := range s.servers {
		server.Close()
	}
}

func (s *services) env() []string {
	env := []string{"SSL_CERT_FILE=" + work("bundle.pem"), "SSL_CERT_DIR=" + work("none")}
	for name, server := range s.servers {
		env = append(env, "AWS_ENDPOINT_URL_"+name+"="+server.URL)
	}
	return env
}

// direct reaches a stand-in with no delay, to set it up and to look into it.
func direct(standIn *standin.Server) testkit.Account {
	return testkit.Open((&testkit.Network{Handler: standIn}).SDK())
}

// depth counts the messages in a queue, hidden ones too.
func depth(a testkit.Account, queue string) (n int) {
	url := a.QueueURL(queue)
	out := testkit.Must(a.SQS.GetQueueAttributes(context.Background(), &sqs.GetQueueAttributesInput{
		QueueUrl:       &url,
		AttributeNames: []types.QueueAttributeName{"ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"},
	}))
	for _, count := range out.Attributes {
		n += testkit.Must(strconv.Atoi(count))
	}
	return n
}

func totalCalls(standIn *standin.Server) (n int) {
	for _, calls := range standIn.Usage().Calls {
		n += calls
	}
	return n
}

// threeRoundTrips makes the least that a claim, a send and a confirmation could
// be: three empty requests on open connections.
func (s *services) threeRoundTrips() {
	for _, name := range []string{"DYNAMODB", "SQS", "DYNAMODB"} {
		response, err := s.servers[name].Client().Head(s.servers[name].URL)
		testkit.Must(0, err)
		testkit.Must(0, response.Body.Close())
	}
}
