package sim

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"time"
)

// bmc is one Redfish service with its listener.
type bmc struct {
	url    string
	server *http.Server
}

func (f *Fleet) startBMCs() error {
	routes := f.redfish()
	if !f.options.OwnBMCs || len(f.servers) == 0 {
		return f.listen(cmp.Or(f.options.Listen, "127.0.0.1:0"), routes)
	}
	for _, s := range f.servers {
		if err := f.listen("127.0.0.1:0", s.ownBMC(routes)); err != nil {
			return err
		}
	}
	return nil
}

func (f *Fleet) listen(address string, handler http.Handler) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("the simulated BMCs cannot listen: %w", err)
	}
	counted := func(w http.ResponseWriter, r *http.Request) {
		f.requests.Add(1)
		handler.ServeHTTP(w, r)
	}
	server := &http.Server{Handler: http.HandlerFunc(counted), ReadHeaderTimeout: time.Minute}
	f.bmcs = append(f.bmcs, &bmc{url: "http://" + listener.Addr().String(), server: server})
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	return nil
}

// Requests counts the requests to all the BMCs so far.
func (f *Fleet) Requests() int { return int(f.requests.Load()) }

func (s *Server) bmcURL() string {
	if s.fleet.options.OwnBMCs {
		return s.fleet.bmcs[s.number-1].url
	}
	return s.fleet.URL()
}

type ownerKey struct{}

// ownerOf returns the server whose own BMC got a request, or nil for the shared BMC.
func ownerOf(r *http.Request) *Server {
	owner, _ := r.Context().Value(ownerKey{}).(*Server)
	return owner
}

// ownBMC serves the routes for this server alone.
func (s *Server) ownBMC(routes http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		routes.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), ownerKey{}, s)))
		var latency time.Duration
		s.locked(func() { latency = s.latency })
		// net/http sends the end of the reply only when this function returns.
		select {
		case <-r.Context().Done():
		case <-time.After(latency):
		}
	})
}
