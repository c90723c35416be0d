package sim

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"sync"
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

func (f *Fleet) routeSessions(mux *http.ServeMux) {
	mux.HandleFunc("POST "+sessionsPath, f.login)
	mux.HandleFunc("DELETE "+sessionsPath+"/{token}", func(w http.ResponseWriter, r *http.Request) {
		f.sessions.tokens.Delete(r.PathValue("token"))
		w.WriteHeader(http.StatusNoContent)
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
