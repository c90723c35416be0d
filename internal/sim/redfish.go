package sim

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"muster/internal/platform/jsondoc"
)

const (
	systemsPath  = "/redfish/v1/Systems"
	sessionsPath = "/redfish/v1/SessionService/Sessions"
)

// redfish serves all servers as the systems of one Redfish service, as a blade chassis does.
func (f *Fleet) redfish() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /redfish/v1/{$}", serviceRoot)
	mux.HandleFunc("GET "+systemsPath, f.authenticated(f.listSystems))
	mux.HandleFunc("GET "+systemsPath+"/{name}", f.system((*Server).show))
	f.routeSessions(mux)
	f.routeControls(mux)
	return mux
}

func link(path string) jsondoc.Object { return jsondoc.Object{"@odata.id": path} }

func reply(w http.ResponseWriter, status int, body jsondoc.Object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // Only a client that has left can make this fail.
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, jsondoc.Object{"error": jsondoc.Object{"code": "Base.1.0.GeneralError", "message": message}})
}

func serviceRoot(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, jsondoc.Object{
		"@odata.id":      "/redfish/v1/",
		"Id":             "RootService",
		"Name":           "Simulated BMC",
		"RedfishVersion": "1.6.0",
		"Systems":        link(systemsPath),
		"Links":          jsondoc.Object{"Sessions": link(sessionsPath)},
	})
}

func (f *Fleet) listSystems(w http.ResponseWriter, _ *http.Request) {
	members := make([]jsondoc.Object, len(f.servers))
	for i, s := range f.servers {
		members[i] = link(s.path())
	}
	reply(w, http.StatusOK, jsondoc.Object{"Name": "Simulated servers", "Members": members, "Members@odata.count": len(members)})
}

// system calls handle with the server locked.
func (f *Fleet) system(handle func(*Server, http.ResponseWriter, *http.Request)) http.HandlerFunc {
	return f.authenticated(func(w http.ResponseWriter, r *http.Request) {
		s, ok := f.byName[r.PathValue("name")]
		if !ok {
			refuse(w, http.StatusNotFound, "No such system.")
			return
		}
		// net/http notices that a client has gone only once its body is read. A request that was cut short is not acted on.
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		select {
		case <-r.Context().Done():
		case <-s.serve(handle, w, r): // Until this function returns, the reply stays in net/http's buffer.
		}
	})
}

// serve acts on a request, and returns a channel that says when to send the reply.
func (s *Server) serve(handle func(*Server, http.ResponseWriter, *http.Request), w http.ResponseWriter, r *http.Request) <-chan time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.silent:
		return nil
	case s.nonsense:
		handle(s, httptest.NewRecorder(), r)
		s.answerNonsense(w)
	default:
		handle(s, w, r)
	}
	return time.After(s.latency)
}

func (s *Server) path() string { return systemsPath + "/" + s.name }

func (s *Server) show(w http.ResponseWriter, r *http.Request) {
	system := jsondoc.Object{
		"@odata.id":  s.path(),
		"Id":         s.name,
		"Name":       "Simulated server " + s.name,
		"SystemType": "Virtual",
	}
	s.showControls(w, r, system)
}
