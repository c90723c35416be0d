package client_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"muster/api/client"
	"muster/internal/platform/fault"
	"muster/internal/processing/dryrun"
)

func clientOf(t *testing.T, options client.Options, handle http.HandlerFunc) *client.Client {
	t.Helper()
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	options.URL = server.URL + "/v1/"
	c, err := client.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAnErrorReplyKeepsItsKindAndMessage(t *testing.T) {
	const refusal = `{"error": {"message": "no"}}`
	for _, tc := range []struct {
		status int
		body   string
		kind   fault.Kind
		ending string
	}{
		{status: http.StatusBadRequest, body: refusal, kind: fault.Invalid, ending: "no"},
		{status: http.StatusUnauthorized, body: refusal, kind: fault.Unauthorized, ending: "no; log in"},
		{status: http.StatusNotFound, body: refusal, kind: fault.NotFound, ending: "no"},
		{status: http.StatusConflict, body: refusal, kind: fault.Conflict, ending: "no"},
		{status: http.StatusBadGateway, body: "<html>", kind: fault.Unavailable, ending: "502 Bad Gateway; is that Muster's introspection API?"},
	} {
		c := clientOf(t, client.Options{UnauthorizedHint: "log in"}, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(tc.status)
			_, _ = io.WriteString(w, tc.body)
		})
		_, err := c.Status(t.Context(), "n1")
		if !errors.Is(err, tc.kind) || !strings.HasSuffix(err.Error(), tc.ending) {
			t.Errorf("status %d: got %v, of kind %s", tc.status, err, fault.KindOf(err))
		}
	}
}

func TestAFleetResultWithoutTotalsIsAnError(t *testing.T) {
	c := clientOf(t, client.Options{}, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"nodes": [], "error": "the database has gone"}`)
	})
	_, err := c.Find(t.Context(), "true", client.FleetQuery{})
	if err == nil || !strings.Contains(err.Error(), "the database has gone") {
		t.Errorf("got %v", err)
	}
}

func TestProgressIsNoNode(t *testing.T) {
	c := clientOf(t, client.Options{}, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"nodes": [{"progress": {"done": 1, "total": 9}}, {"name": "a"}], "totals": {"matched": 1}}`)
	})
	var told []dryrun.Progress
	found, err := c.Find(t.Context(), "true", client.FleetQuery{OnProgress: func(p dryrun.Progress) { told = append(told, p) }})
	if err != nil || len(found.Nodes) != 1 || found.Nodes[0].Name != "a" || len(told) != 1 || told[0] != (dryrun.Progress{Done: 1, Total: 9}) {
		t.Errorf("got %+v and the progress %v: %v", found, told, err)
	}
}

func TestAnEmptyUUIDDeletesNoRules(t *testing.T) {
	c := clientOf(t, client.Options{}, func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("%s %s was sent", r.Method, r.URL)
	})
	if err := c.DeleteRule(t.Context(), ""); !errors.Is(err, fault.Invalid) {
		t.Errorf("got %v", err)
	}
}
