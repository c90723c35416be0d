package sim

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"muster/internal/platform/jsondoc"
)

const (
	systemsPath  = "/redfish/v1/Systems"
	sessionsPath = "/redfish/v1/SessionService/Sessions"
	resetAction  = "/Actions/ComputerSystem.Reset"
)

var (
	resetTypes  = []string{"On", "ForceOff", "GracefulShutdown", "ForceRestart"}
	bootTargets = []string{"None", "Pxe", "Hdd", "Cd", "BiosSetup"}
)

// sessions holds the tokens in use. A token is also its session's ID.
type sessions struct{ tokens sync.Map }

// OpenSessions counts the Redfish sessions that nobody has logged out of.
func (f *Fleet) OpenSessions() (count int) {
	for range f.sessions.tokens.Range {
		count++
	}
	return count
}

// redfish serves all servers as the systems of one Redfish service, as a blade chassis does.
func (f *Fleet) redfish() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /redfish/v1/{$}", serviceRoot)
	mux.HandleFunc("POST "+sessionsPath, f.login)
	mux.HandleFunc("DELETE "+sessionsPath+"/{token}", func(w http.ResponseWriter, r *http.Request) {
		f.sessions.tokens.Delete(r.PathValue("token"))
		w.WriteHeader(http.StatusNoContent)
	})
	mux.HandleFunc("GET "+systemsPath, f.authenticated(f.listSystems))
	mux.HandleFunc("GET "+systemsPath+"/{name}", f.system((*Server).show))
	mux.HandleFunc("PATCH "+systemsPath+"/{name}", f.system((*Server).patch))
	mux.HandleFunc("POST "+systemsPath+"/{name}"+resetAction, f.system((*Server).reset))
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

func (f *Fleet) login(w http.ResponseWriter, r *http.Request) {
	var account struct{ UserName, Password string }
	err := json.NewDecoder(r.Body).Decode(&account)
	if err != nil || !isAccount(account.UserName, account.Password) {
		refuse(w, http.StatusUnauthorized, "Wrong user name or password.")
		return
	}
	token := rand.Text()
	f.sessions.tokens.Store(token, true)
	w.Header().Set("X-Auth-Token", token)
	w.Header().Set("Location", sessionsPath+"/"+token)
	reply(w, http.StatusCreated, link(sessionsPath+"/"+token))
}

func isAccount(username, password string) bool { return username == Username && password == Password }

func (f *Fleet) authenticated(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, inSession := f.sessions.tokens.Load(r.Header.Get("X-Auth-Token"))
		username, password, _ := r.BasicAuth()
		if !inSession && !isAccount(username, password) {
			refuse(w, http.StatusUnauthorized, "Wrong user name or password.")
			return
		}
		next(w, r)
	}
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

func (s *Server) show(w http.ResponseWriter, _ *http.Request) {
	power := "Off"
	switch {
	case s.change != nil && s.on:
		power = "PoweringOff"
	case s.change != nil:
		power = "PoweringOn"
	case s.on:
		power = "On"
	}
	reply(w, http.StatusOK, jsondoc.Object{
		"@odata.id":  s.path(),
		"Id":         s.name,
		"Name":       "Simulated server " + s.name,
		"SystemType": "Virtual",
		"PowerState": power,
		"Boot":       s.override,
		"Actions": jsondoc.Object{"#ComputerSystem.Reset": jsondoc.Object{
			"target":                            s.path() + resetAction,
			"ResetType@Redfish.AllowableValues": resetTypes,
		}},
	})
}

func (s *Server) patch(w http.ResponseWriter, r *http.Request) {
	body := struct{ Boot bootOverride }{Boot: s.override}
	err := json.NewDecoder(r.Body).Decode(&body)
	s.logWrite("boot " + body.Boot.Target)
	switch {
	case err != nil, !slices.Contains(bootTargets, body.Boot.Target):
		refuse(w, http.StatusBadRequest, "No such boot target.")
	case s.refuseBootDevice:
		refuse(w, http.StatusBadRequest, "The boot order is locked in the firmware setup.")
	default:
		s.override = body.Boot
		w.WriteHeader(http.StatusNoContent)
	}
}

func (s *Server) reset(w http.ResponseWriter, r *http.Request) {
	var body struct{ ResetType string }
	if json.NewDecoder(r.Body).Decode(&body) != nil || !slices.Contains(resetTypes, body.ResetType) {
		refuse(w, http.StatusBadRequest, "No such reset type.")
		return
	}
	s.logWrite(body.ResetType)
	if body.ResetType == "ForceRestart" {
		s.switchPower(false)
	}
	s.requestPower(body.ResetType == "On" || body.ResetType == "ForceRestart")
	w.WriteHeader(http.StatusNoContent)
}
