// Package dev runs the real receivers against the stand-in, behind plain HTTP.
package dev

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/go-json-experiment/json"

	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/receiver"
	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/vendors"
)

// The default addresses.
const (
	Listen    = "127.0.0.1:3000"
	AWSListen = "127.0.0.1:4566"
)

// Options configure a Server.
type Options struct {
	Listen, AWSListen string
	Vendors           vendors.List
	// ForwardTo, if it has a URL, is where every vendor forwards.
	ForwardTo forwarder.Destination
	// Getenv supplies the optional settings. The table, bucket, queues and secrets are
	// always the stand-in's.
	Getenv func(string) string
	Report func(context.Context, *receiver.Report)
	// Missed, if set, hears of each request that matches no route.
	Missed func(Miss)
	// Log, if set, hears of the work in the background.
	Log *slog.Logger
}

// A Server is the API and the stand-in, both listening.
type Server struct {
	APIURL, AWSURL string
	// BridgeURL is where Docker containers on Linux reach the stand-in, if they can.
	BridgeURL string
	BridgeErr error

	servers  []*http.Server
	work     sync.WaitGroup // what runs in the background
	stopWork context.CancelFunc
}

// A ListenError says which of the two addresses could not be opened.
type ListenError struct {
	Flag string
	error
}

// Start listens and serves until Close.
func Start(o Options) (*Server, error) {
	api, err := net.Listen("tcp", o.Listen)
	if err != nil {
		return nil, ListenError{"--listen", err}
	}
	cloud, err := net.Listen("tcp", o.AWSListen)
	if err != nil {
		return nil, errors.Join(ListenError{"--aws-listen", err}, api.Close())
	}
	s := &Server{APIURL: urlOf(api), AWSURL: urlOf(cloud)}
	if o.ForwardTo.URL != "" {
		o.Vendors = forwardingAll(o.Vendors)
	}
	standIn := standin.New(o.Vendors...)
	standIn.APIURL = s.APIURL
	standIn.Parameters = map[string]string{}
	for parameter, setting := range stack.Parameters {
		standIn.Parameters[parameter] = strings.TrimSpace(o.Getenv(setting))
	}
	sdk := stack.LocalSDK(s.AWSURL)
	routes := map[string]http.Handler{}
	for _, v := range o.Vendors {
		config, err := receiver.LoadConfig(s.settings(v, o.Getenv))
		if err != nil {
			return nil, errors.Join(err, api.Close(), cloud.Close())
		}
		routes[v.Path()] = front(receiver.New(v, config, sdk, o.Report))
		standIn.Retention = config.Retention
	}
	guarded := onlyLocalNames(o.AWSListen, standIn)
	s.serve(api, router{routes, o.Missed})
	s.serve(cloud, guarded)
	s.BridgeErr = s.serveBridge(cloud.Addr().(*net.TCPAddr), guarded)

	err = s.startWork(sdk, o)
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) startWork(sdk aws.Config, o Options) error {
	var ctx context.Context
	ctx, s.stopWork = context.WithCancel(context.Background())
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	s.startSweeper(ctx, sdk, o.Vendors, o.Log)
	for _, v := range o.Vendors {
		if !v.Spec.Forward {
			continue
		}
		err := s.startForwarder(ctx, sdk, v, o)
		if err != nil {
			return err
		}
	}
	return nil
}

// Close lets the requests in hand finish. The API goes first, since they need
// the stand-in.
func (s *Server) Close() {
	s.stopWork()
	s.work.Wait()
	for _, server := range s.servers {
		ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
		if server.Shutdown(ctx) != nil { // a long poll, say
			_ = server.Close()
		}
		cancel()
	}
}

func (s *Server) serve(l net.Listener, h http.Handler) {
	server := &http.Server{Handler: h, ReadHeaderTimeout: 10 * time.Second}
	s.servers = append(s.servers, server)
	go func() { _ = server.Serve(l) }() // it ends only at Close
}

func (s *Server) settings(v vendors.Vendor, getenv func(string) string) func(string) string {
	fixed := map[string]string{
		"TABLE_NAME": standin.Table, "BUCKET": standin.Bucket,
		"QUEUE_URL": standin.QueueURL(s.AWSURL, v.Name), "SECRET_ID": v.Name, "DESTINATION_ID": standin.DestinationID(v.Name),
	}
	return func(name string) string {
		if value, ok := fixed[name]; ok {
			return value
		}
		return getenv(name)
	}
}

func urlOf(l net.Listener) string {
	addr := l.Addr().(*net.TCPAddr)
	if addr.IP.IsUnspecified() {
		return fmt.Sprintf("http://127.0.0.1:%d", addr.Port)
	}
	return "http://" + addr.String()
}

// front does API Gateway's part.
func front(r *receiver.Receiver) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		// One byte over is enough for the receiver to refuse it.
		body, err := io.ReadAll(io.LimitReader(req.Body, gateway.MaxBody+1))
		if err != nil {
			http.Error(w, "the body was cut short", http.StatusBadRequest)
			return
		}
		request := gateway.Request{ID: rand.Text(), Header: req.Header, Body: body}
		// Lambda runs on when the caller hangs up.
		payload, _ := r.Invoke(context.WithoutCancel(req.Context()), request.Encode(req.URL.Path, time.Now(), false))
		var response gateway.Response
		if err := json.Unmarshal(payload, &response); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		for name, value := range response.Headers {
			w.Header().Set(name, value)
		}
		w.WriteHeader(response.Status)
		_, _ = io.WriteString(w, response.Body)
	}
}
