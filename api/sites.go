package api

import (
	"encoding/json"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"muster/internal/platform/fault"
)

// SiteGuard refuses what the page of another site can make an operator's browser send.
// Programs other than browsers send neither Origin nor Sec-Fetch-Site, so they pass.
type SiteGuard struct {
	// CheckHost refuses every request whose Host is a name other than localhost and AllowedHosts.
	// A page can point its own name at our address (DNS rebinding), and is then no longer cross-site.
	CheckHost    bool
	AllowedHosts []string
}

// Wrap returns next behind the guard. A refusal is written in the dialect.
func (g SiteGuard) Wrap(dialect Dialect, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		err := g.check(req)
		if err == nil {
			next.ServeHTTP(w, req)
			return
		}
		status := statuses[fault.KindOf(err)]
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(dialect.ErrorBody(status, err.Error())) // It fails only if the caller has gone.
	})
}

func (g SiteGuard) check(req *http.Request) error {
	name := hostName(req.Host)
	if g.CheckHost && !g.allows(name) {
		return fault.Forbidden.Errorf("without authentication, the host name %.255q is refused; use an IP address or localhost, or add the name to api.allowed_hosts", name)
	}
	return checkOrigin(req)
}

func (g SiteGuard) allows(name string) bool {
	_, err := netip.ParseAddr(name)
	isIP := err == nil
	// A health check in HTTP/1.0 has no Host. A browser always sends one.
	if name == "" || isIP || name == "localhost" {
		return true
	}
	return slices.ContainsFunc(g.AllowedHosts, func(allowed string) bool { return hostName(allowed) == name })
}

// hostName returns a host in lower case, without its port and its final dot.
func hostName(host string) string {
	address := url.URL{Host: strings.ToLower(host)}
	return strings.TrimSuffix(address.Hostname(), ".")
}

// checkOrigin refuses a cross-site request, unless its method is one that only reads.
func checkOrigin(req *http.Request) error {
	var protection http.CrossOriginProtection
	if protection.Check(req) != nil {
		return fault.Forbidden.Errorf("a page of another site may not change anything here; see the request's Origin and Sec-Fetch-Site")
	}
	return nil
}

// CheckSameSite is for a GET route that changes something, which SiteGuard would let through.
func CheckSameSite(req *http.Request) error {
	asWrite := req.Clone(req.Context())
	asWrite.Method = http.MethodPost
	return checkOrigin(asWrite)
}
