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
	systemsPath        = "/redfish/v1/Systems"
	chassisPath        = "/redfish/v1/Chassis"
	managersPath       = "/redfish/v1/Managers"
	updatePath         = "/redfish/v1/UpdateService"
	sessionServicePath = "/redfish/v1/SessionService"
	sessionsPath       = sessionServicePath + "/Sessions"
)

// redfish has the routes of every BMC. A server has one name as a system, as a chassis and as a manager.
func (f *Fleet) redfish() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /redfish/v1/{$}", serviceRoot)
	mux.HandleFunc("GET /redfish/v1/", f.authenticated(f.showService))
	mux.HandleFunc("GET "+systemsPath+"/{name}", f.system((*Server).show))
	mux.HandleFunc("GET "+systemsPath+"/{name}/{part...}", f.system((*Server).showPart))
	for _, path := range []string{chassisPath, managersPath} {
		mux.HandleFunc("GET "+path+"/{name}", f.system((*Server).showPart))
		mux.HandleFunc("GET "+path+"/{name}/{part...}", f.system((*Server).showPart))
	}
	f.routeSessions(mux)
	f.routeControls(mux)
	f.routeMedia(mux)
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

// system calls handle with the server locked.
func (f *Fleet) system(handle func(*Server, http.ResponseWriter, *http.Request)) http.HandlerFunc {
	return f.authenticated(func(w http.ResponseWriter, r *http.Request) {
		s, ok := f.byName[r.PathValue("name")]
		if owner := ownerOf(r); !ok || owner != nil && owner != s {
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
	if ownerOf(r) != nil {
		return time.After(0) // Its own BMC adds the latency, to every request.
	}
	return time.After(s.latency)
}

func (s *Server) path() string { return systemsPath + "/" + s.name }

func (s *Server) show(w http.ResponseWriter, r *http.Request) {
	if system, ok := s.systemTree().expanded(w, r); ok {
		s.showControls(w, r, system)
	}
}

func (s *Server) showPart(w http.ResponseWriter, r *http.Request) { s.treeOf(r.URL.Path).send(w, r) }
