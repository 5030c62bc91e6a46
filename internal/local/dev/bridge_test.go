package dev

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestOnlyContainersMayUseTheBridge(t *testing.T) {
	_, bridge, _ := net.ParseCIDR("172.17.0.1/16")
	handler := onlyFrom(bridge, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	for peer, want := range map[string]int{"172.17.0.2:5000": 200, "192.0.2.7:5000": 403} {
		r, w := httptest.NewRequest("POST", "/", nil), httptest.NewRecorder()
		r.RemoteAddr = peer
		handler(w, r)
		if w.Code != want {
			t.Errorf("%s got %d, want %d", peer, w.Code, want)
		}
	}
}
