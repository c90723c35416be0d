package api_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"muster/api"
	"muster/api/introspection"
	"muster/internal/platform/fault"

	"github.com/gin-gonic/gin"

	"muster/internal/auth"
)

func serve(routes []api.Route, path string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	api.NewHandler(introspection.Dialect{}, nil, slog.New(slog.DiscardHandler), routes).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
	return reply
}

func TestS22ReadyzAnswersThoughACheckHangs(t *testing.T) {
	health := api.Health{Checks: map[string]func(context.Context) error{
		"database": func(context.Context) error {
			<-t.Context().Done()
			return nil
		},
		"temporal": func(context.Context) error { return nil },
	}}
	reply := serve(health.Routes(), "/readyz")
	const want = `{"ready":false,"draining":false,"checks":{"database":false,"temporal":true}}`
	if reply.Code != http.StatusServiceUnavailable || reply.Body.String() != want {
		t.Errorf("got %d %s", reply.Code, reply.Body)
	}
}

func TestS19APeersRefusalIsNotTheCallersFault(t *testing.T) {
	denied := api.Get("/v1/denied", auth.Anyone, func(*gin.Context) error { return fault.Denied.Errorf("Ironic refuses") })
	if reply := serve([]api.Route{denied}, "/v1/denied"); reply.Code != http.StatusServiceUnavailable {
		t.Errorf("got %d %s", reply.Code, reply.Body)
	}
}
