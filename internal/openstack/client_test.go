package openstack_test

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/config"
	"muster/internal/openstack"
	"muster/internal/platform/fault"
)

// Logins at Keystone are tested against the real one, in e2e/ironic.

func write(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLogins(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		fmt.Fprintf(w, `"%s %s:%s"`, r.URL.Path, user, password)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	dir := t.TempDir()
	ca := write(t, dir, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	clouds := write(t, dir, "clouds.yaml", fmt.Sprintf(
		"clouds: {open: {auth_type: none, cacert: %[1]q}, basic: {auth_type: http_basic, cacert: %[1]q, auth: {username: ann}}}", ca))
	write(t, dir, "secure.yaml", "clouds: {basic: {auth: {password: two}}}")

	for name, c := range map[string]struct {
		login config.OpenStack
		want  string
	}{
		"none":               {config.OpenStack{CAFile: ca}, "/bm/v1/nodes :"},
		"basic":              {config.OpenStack{CAFile: ca, Username: "ann", Password: "one"}, "/bm/v1/nodes ann:one"},
		"a cloud with none":  {config.OpenStack{Cloud: "open", CloudsFile: clouds}, "/bm/v1/nodes :"},
		"a cloud with basic": {config.OpenStack{Cloud: "basic", CloudsFile: clouds}, "/bm/v1/nodes ann:two"},
		"an unknown cloud":   {config.OpenStack{Cloud: "other", CloudsFile: clouds}, `has no cloud "other"`},
		"an unknown CA":      {config.OpenStack{}, "unknown authority"},
		"not a CA":           {config.OpenStack{CAFile: clouds}, "settings ironic.*: ca_file"},
	} {
		var got string
		client, err := openstack.NewClient(openstack.Service{Section: "ironic", URL: server.URL + "/bm/v1/", Version: "v1"}, c.login)
		if err == nil {
			_, err = client.Get(t.Context(), client.ServiceURL("nodes"), &got, nil) //nolint:bodyclose // gophercloud has closed it
		}
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestExplain(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
		kind       fault.Kind
	}{
		{400, `{"error_message": "{\"faultstring\": \"Bad driver\\nTraceback\"}"}`, "Peer: Bad driver", fault.Invalid},
		{409, `{"NeutronError": {"message": "MAC in use"}}`, "Peer: MAC in use", fault.Conflict},
		{404, `{"error": {"message": "No token"}}`, "Peer: No token", fault.NotFound},
		{403, `{}`, "Peer refuses Muster's login (403): Forbidden", fault.Denied},
		{401, `{}`, "Peer refuses Muster's login (401): Unauthorized", fault.Unavailable},
		{502, `<html>`, "Peer answered 502: Bad Gateway", fault.Unavailable},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, c.body, c.status) }))
		client, err := openstack.NewClient(openstack.Service{URL: server.URL, Version: "v1"}, config.OpenStack{})
		if err == nil {
			_, err = client.Get(t.Context(), client.Endpoint, nil, nil) //nolint:bodyclose // gophercloud has closed it
		}
		server.Close()
		if err = openstack.Explain("Peer", err); !errors.Is(err, c.kind) || err.Error() != c.want {
			t.Errorf("%d: got %s %q, want %s %q", c.status, fault.KindOf(err), err, c.kind, c.want)
		}
	}
}
