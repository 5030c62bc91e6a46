package dev

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestHostNames(t *testing.T) {
	handler := onlyLocalNames("Dev.example.com:4566", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	for host, want := range map[string]struct{ sdk, browser int }{
		"127.0.0.1:4566":                    {200, 200},
		"[::1]:4566":                        {200, 200},
		"172.17.0.1":                        {200, 200},
		"LocalHost.:4566":                   {200, 200},
		"sqs.localhost":                     {200, 200},
		"dev.example.com:4566":              {200, 200},
		"host.docker.internal:4566":         {200, 403},
		"calhook:4566":                      {200, 403},
		"calhook.default.svc.cluster.local": {200, 403},
		"evil.example":                      {403, 403},
		"localhost.evil.example:4566":       {403, 403},
		"127.0.0.1.evil.example":            {403, 403},
		"host.docker.internal.evil.example": {403, 403},
	} {
		for origin, status := range map[string]int{"": want.sdk, "http://" + host: want.browser} {
			r, w := httptest.NewRequest("POST", "/", nil), httptest.NewRecorder()
			r.Host = host
			r.Header.Set("Origin", origin)
			handler(w, r)
			if w.Code != status {
				t.Errorf("%s with the origin %q got %d, want %d", host, origin, w.Code, status)
			}
		}
	}
}
