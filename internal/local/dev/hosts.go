package dev

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/calhook/calhook/internal/local/standin"
)

// onlyLocalNames keeps web pages away from the stand-in, which checks no
// credentials. A page can point its own name at this machine (DNS rebinding),
// but its requests still carry that name.
func onlyLocalNames(listen string, next http.Handler) http.HandlerFunc {
	own := hostname(listen)
	return func(w http.ResponseWriter, r *http.Request) {
		name := hostname(r.Host)
		// A neighbour on the network can answer for a private name, so a browser,
		// which sends Origin with a POST but not with every GET, may not use one.
		fromBrowser := r.Header.Get("Origin") != "" || strings.HasPrefix(r.UserAgent(), "Mozilla/")
		if name == own || isFixed(name) || (isPrivate(name) && !fromBrowser) {
			next.ServeHTTP(w, r)
			return
		}
		standin.Refuse(w, r, http.StatusForbidden, "AccessDeniedException",
			"calhook's stand-in does not answer to this host name: use localhost, an IP address, or the name in --aws-listen")
	}
}

func hostname(address string) string {
	u := url.URL{Host: address}
	return strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
}

// isFixed reports whether no stranger decides where the name leads.
func isFixed(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil || name == "localhost" || strings.HasSuffix(name, ".localhost")
}

// isPrivate reports whether public DNS cannot hold the name, as with a Compose
// service, host.docker.internal, or a name in a Kubernetes cluster.
func isPrivate(name string) bool {
	return !strings.Contains(name, ".") || strings.HasSuffix(name, ".internal") || strings.HasSuffix(name, ".local")
}
