package baremetal_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"muster/api"
	"muster/api/baremetal"
	"muster/internal/auth"
	"muster/internal/registry/builtin"
	"muster/internal/testenv/storetest"
)

// server is the API on an empty registry.
type server struct {
	t       *testing.T
	handler http.Handler
}

func newServer(t *testing.T) server {
	db := storetest.SQLite(t)
	routes := baremetal.API{Registry: &builtin.Registry{Store: db}, Store: db}.Routes()
	return server{t: t, handler: api.NewHandler(baremetal.Dialect{}, auth.None{}, slog.New(slog.DiscardHandler), routes)}
}

func request(method, path, body string) *http.Request {
	req := httptest.NewRequest(method, path, strings.NewReader(body))
	req.Header.Set("X-OpenStack-Ironic-API-Version", "1.84")
	return req
}

func (s server) expect(req *http.Request, status int, text string) {
	s.t.Helper()
	reply := httptest.NewRecorder()
	s.handler.ServeHTTP(reply, req)
	if reply.Code != status || !strings.Contains(reply.Body.String(), text) {
		s.t.Errorf("%s %.60s: got %d %.300s, want %d with %q", req.Method, req.URL, reply.Code, reply.Body, status, text)
	}
}

func TestS27ALongQueryValueIsRefusedWithItsLimit(t *testing.T) {
	s := newServer(t)
	list := func(name string, length int) *http.Request {
		return request(http.MethodGet, "/v1/nodes?"+name+"="+strings.Repeat("_", length), "")
	}
	s.expect(list("description_contains", 4096), http.StatusOK, "nodes")
	s.expect(list("description_contains", 25_001), http.StatusBadRequest, "limit of 4096 characters")
	s.expect(list("description_contains", 50_001), http.StatusBadRequest, "limit of 32 KiB")
	s.expect(list("owner", 50_001), http.StatusBadRequest, "limit of 32 KiB")
}

func TestS28AnotherSiteCannotUseUpAnAgentToken(t *testing.T) {
	req := request(http.MethodGet, "/v1/lookup?addresses=52:54:00:00:00:01", "")
	req.Header.Set("Sec-Fetch-Site", "cross-site")
	newServer(t).expect(req, http.StatusForbidden, "another site")
}

func TestS31InspectIsRefusedForNoInspect(t *testing.T) {
	s := newServer(t)
	const provision = "/v1/nodes/a/states/provision"
	s.expect(request(http.MethodPost, "/v1/nodes", `{"name": "a", "driver": "fake-hardware", "inspect_interface": "no-inspect"}`), http.StatusCreated, "")
	s.expect(request(http.MethodPut, provision, `{"target": "manage"}`), http.StatusAccepted, "")
	s.expect(request(http.MethodPut, provision, `{"target": "inspect"}`), http.StatusBadRequest, "no-inspect")
	s.expect(request(http.MethodGet, "/v1/nodes/a/validate", ""), http.StatusOK, `"inspect":{"result":null`)
}
