package api_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"muster/api"
	"muster/api/introspection"
)

func TestS28OnlyAnotherSitesRequestsAreRefused(t *testing.T) {
	const local = "127.0.0.1:5050"
	for name, c := range map[string]struct {
		method, host, origin, fetchSite string
		anyHost, refused                bool
	}{
		"curl":                     {method: "POST", host: local},
		"localhost":                {method: "POST", host: "LocalHost.:5050"},
		"IPv6":                     {method: "POST", host: "[::1]:5050"},
		"another IP address":       {method: "POST", host: "192.0.2.1"},
		"health check":             {method: "GET"},
		"allowed name":             {method: "POST", host: "muster.example:443"},
		"our own page":             {method: "POST", host: local, origin: "http://" + local, fetchSite: "same-origin"},
		"a link":                   {method: "GET", host: local, fetchSite: "cross-site"},
		"any name":                 {method: "POST", host: "other.example", anyHost: true},
		"foreign origin":           {method: "POST", host: local, origin: "http://other.example", refused: true},
		"foreign origin, any name": {method: "PUT", host: local, origin: "http://other.example", anyHost: true, refused: true},
		"sandboxed page":           {method: "POST", host: local, origin: "null", refused: true},
		"another local port":       {method: "DELETE", host: local, fetchSite: "same-site", refused: true},
		"cross-site":               {method: "PATCH", host: local, fetchSite: "cross-site", refused: true},
		"rebinding":                {method: "POST", host: "other.example", origin: "http://other.example", refused: true},
		"rebinding, to read":       {method: "GET", host: "other.example:5050", refused: true},
		"a name that looks local":  {method: "GET", host: "127.0.0.1.other.example", refused: true},
	} {
		req := httptest.NewRequest(c.method, "/", nil)
		req.Host = c.host
		req.Header.Set("Origin", c.origin)
		req.Header.Set("Sec-Fetch-Site", c.fetchSite)
		served := false
		reply := httptest.NewRecorder()
		guard := api.SiteGuard{CheckHost: !c.anyHost, AllowedHosts: []string{"Muster.example"}}
		guard.Wrap(introspection.Dialect{}, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { served = true })).ServeHTTP(reply, req)
		if served == c.refused || c.refused != (reply.Code == http.StatusForbidden) {
			t.Errorf("%s: served is %t, with status %d", name, served, reply.Code)
		}
	}
}
