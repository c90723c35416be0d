package ironic_test

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
)

// relay stands between Muster and the real Ironic. It records the calls, and answers some itself.
type relay struct {
	URL string

	mu     sync.Mutex
	calls  []string // "METHOD /path?query"
	faults []*injected
}

type injected struct {
	call   string // the start of the calls that it takes
	times  int
	handle func(http.ResponseWriter) (answered bool)
}

const always = 1 << 30

func startRelay(t *testing.T, ironicURL string) *relay {
	target, err := url.Parse(ironicURL)
	check(t, err)
	r, proxy := &relay{}, httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if f := r.record(req.Method + " " + req.RequestURI); f == nil || !f.handle(w) {
			proxy.ServeHTTP(w, req)
		}
	}))
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

func (r *relay) record(call string) *injected {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls = append(r.calls, call)
	for _, f := range r.faults {
		if f.times > 0 && strings.HasPrefix(call, f.call) {
			f.times--
			return f
		}
	}
	return nil
}

func (r *relay) inject(call string, times int, handle func(http.ResponseWriter) bool) (stop func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f := &injected{call, times, handle}
	r.faults = append(r.faults, f)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		f.times = 0
	}
}

// refuse answers calls with an error in Ironic's form.
func (r *relay) refuse(call string, times, status int, message string) (stop func()) {
	return r.inject(call, times, func(w http.ResponseWriter) bool { return answer(w, status, message) })
}

func answer(w http.ResponseWriter, status int, message string) bool {
	detail, _ := json.Marshal(object{"faultcode": "Client", "faultstring": message})
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"error_message": string(detail)})
	return true
}

// hold keeps the next such call from Ironic until it is released.
func (r *relay) hold(t *testing.T, call string) (arrived <-chan struct{}, release func()) {
	here, released := make(chan struct{}), make(chan struct{})
	r.inject(call, 1, func(http.ResponseWriter) bool { close(here); <-released; return false })
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	return here, release
}

// count returns how many calls have begun with a text.
func (r *relay) count(call string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(r.calls), func(c string) bool { return !strings.HasPrefix(c, call) }))
}
