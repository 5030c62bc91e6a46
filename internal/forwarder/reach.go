package forwarder

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"
)

// Reach connects to the app, and sends it no request.
func (d Destination) Reach(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	u, err := url.Parse(d.URL)
	if err != nil {
		return ErrUnusable
	}
	dial := new(net.Dialer).DialContext
	if u.Scheme == "https" {
		dial = new(tls.Dialer).DialContext
	}
	connection, err := dial(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), u.Scheme)))
	if err != nil {
		return errors.New(describe(err))
	}
	return connection.Close()
}

// describe names a failure in its own words, since the error's hold the URL or its host.
func describe(err error) string {
	_, isDNS := errors.AsType[*net.DNSError](err)
	_, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, isNotTLS := errors.AsType[tls.RecordHeaderError](err)
	operation, isNetwork := errors.AsType[*net.OpError](err)
	switch {
	case isDNS:
		return "DNS gave no address for the app's host"
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return "the app did not answer in time"
	case isCertificate:
		return "the app's TLS certificate is expired, untrusted or for another host"
	case isNotTLS, errors.Is(err, http.ErrSchemeMismatch), isNetwork && operation.Op == "remote error":
		return "the TLS handshake with the app failed"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the app refused the connection"
	case isNetwork && operation.Op == "dial":
		return "the app could not be reached"
	case isNetwork, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "the app closed the connection with no answer"
	}
	return "the app's answer was not valid HTTP"
}
