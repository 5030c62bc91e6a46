package dev

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// A Miss is a request that matched no route.
type Miss struct {
	Time   time.Time `json:"time"`
	Status int       `json:"status"`
	Result string    `json:"result"`
	Detail string    `json:"detail"`
}

// A router matches paths exactly, where http.ServeMux would redirect a near
// miss or refuse it in silence.
type router struct {
	routes map[string]http.Handler // by path
	missed func(Miss)
}

func (rt router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	route, known := rt.routes[r.URL.Path]
	if known && r.Method == http.MethodPost {
		route.ServeHTTP(w, r)
		return
	}

	paths := slices.Sorted(maps.Keys(rt.routes))
	miss := Miss{Time: time.Now(), Status: http.StatusNotFound, Result: "no_route"}
	// The query is left out, since it may hold a secret.
	miss.Detail = fmt.Sprintf("%.20s %.200s is not a route; the routes are POST %s", r.Method, r.URL.EscapedPath(), strings.Join(paths, ", POST "))
	if known {
		miss.Status = http.StatusMethodNotAllowed
		w.Header().Set("Allow", http.MethodPost)
	}
	if rt.missed != nil {
		rt.missed(miss)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(miss.Status)
	_ = json.MarshalWrite(w, miss) // fails only if the caller has gone
}
