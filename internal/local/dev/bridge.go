package dev

import (
	"net"
	"net/http"
)

// serveBridge lets "sam local" reach the stand-in on Linux, where a container's
// host.docker.internal is the address of Docker's bridge. Docker Desktop has no
// such interface, and forwards to loopback instead.
func (s *Server) serveBridge(main *net.TCPAddr, standIn http.Handler) error {
	bridge, err := net.InterfaceByName("docker0")
	if err != nil || !main.IP.IsLoopback() {
		return nil //nolint:nilerr // no bridge, nothing to do
	}
	addrs, err := bridge.Addrs()
	for _, addr := range addrs {
		if network, ok := addr.(*net.IPNet); ok && network.IP.To4() != nil {
			l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: network.IP, Port: main.Port})
			if err != nil {
				return err
			}
			s.BridgeURL = urlOf(l)
			s.serve(l, onlyFrom(network, standIn))
			return nil
		}
	}
	return err
}

// onlyFrom is needed because Linux answers on any of its addresses, whichever
// interface a packet came in by.
func onlyFrom(network *net.IPNet, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if host, _, _ := net.SplitHostPort(r.RemoteAddr); !network.Contains(net.ParseIP(host)) {
			http.Error(w, "only local containers may use this address", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	}
}
