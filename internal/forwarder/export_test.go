package forwarder

import (
	"net/http"
	"testing"
)

// UseTransport lets a test's app run with no socket, under synctest's clock.
func UseTransport(t *testing.T, transport http.RoundTripper) {
	usual := client.Transport
	client.Transport = transport
	t.Cleanup(func() { client.Transport = usual })
}

// Describe names a failure to connect.
var Describe = describe
