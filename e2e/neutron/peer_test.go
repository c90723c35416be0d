package neutron_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	. "muster/e2e/harness"
	"muster/internal/network/neutron"
	"muster/internal/platform/jsondoc"
	"muster/internal/testenv/needs"
)

// peer is Debian's Neutron. Only its switch driver is a stand-in.
type peer struct {
	dir, address string
	network      string // the ID of the one named inspection
	// Muster calls through a proxy, which a test can make meddle.
	proxy  *httptest.Server
	meddle atomic.Pointer[meddler]
}

// meddler takes a request in place of Neutron, to which it may pass it on.
type meddler func(w http.ResponseWriter, r *http.Request, neutron http.Handler)

func newPeer(t *testing.T) *peer {
	needs.Program(t, "curl", "curl")
	if _, err := os.Stat("/usr/lib/python3/dist-packages/neutron"); err != nil {
		needs.Missing(t, "Neutron, from the package python3-neutron (make deps)")
	}
	p := &peer{dir: t.TempDir(), address: FreeAddress(t)}
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: p.address})
	p.proxy = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if meddle := p.meddle.Load(); meddle != nil {
			(*meddle)(w, r, forward)
		} else {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(p.proxy.Close)
	return p
}

// start starts Neutron, or restarts it with its data. Login is for the [ironic] section of its settings.
func (p *peer) start(t *testing.T, eventsURL, login string) {
	script := needs.Checkout("e2e", "peers", "neutron-peer")
	Run(t, nil, script, "down", p.dir).OK(t)
	p.write(t, "neutron.local.conf", "[ironic]\n"+login)
	t.Cleanup(func() { Start(t, script, "down", p.dir).Wait() })
	_, port, _ := strings.Cut(p.address, ":")
	exports := Run(t, nil, script, "up", p.dir, "--events-url", eventsURL, "--port", port, "--delay", "2").OK(t)
	p.network = regexp.MustCompile(`NETWORK_ID=(\S+)`).FindStringSubmatch(exports)[1]
}

func (p *peer) write(t *testing.T, name, text string) {
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// outcome says what the switch does with the next bindings of a MAC: active, refuse, error or stall.
func (p *peer) outcome(t *testing.T, mac, outcome string) { p.write(t, "outcome."+mac, outcome) }

func (p *peer) meddleWith(t *testing.T, meddle meddler) (stop func()) {
	p.meddle.Store(&meddle)
	stop = func() { p.meddle.Store(nil) }
	t.Cleanup(stop)
	return stop
}

func (p *peer) url(path string) string { return "http://" + p.address + "/v2.0/" + path }

func (p *peer) ports(t *testing.T, filter string) []neutron.Port {
	t.Helper()
	return Decode[struct{ Ports []neutron.Port }](t, Expect(t, http.StatusOK, http.MethodGet, p.url("ports?"+filter), nil).Body).Ports
}

// portsOn returns the ports that are bound to a node.
func (p *peer) portsOn(t *testing.T, nodeUUID string) []neutron.Port {
	t.Helper()
	return p.ports(t, "binding:host_id="+nodeUUID)
}

func (p *peer) expectPorts(t *testing.T, nodeUUID string, want int) []neutron.Port {
	t.Helper()
	ports := p.portsOn(t, nodeUUID)
	if len(ports) != want {
		t.Fatalf("Neutron has %d ports on the node, want %d: %+v", len(ports), want, ports)
	}
	return ports
}

// create makes a network or a port, and returns its ID.
func (p *peer) create(t *testing.T, kind string, fields jsondoc.Object) string {
	t.Helper()
	reply := Expect(t, http.StatusCreated, http.MethodPost, p.url(kind+"s"), jsondoc.Object{kind: fields}, "Content-Type: application/json")
	return fmt.Sprint(Decode[map[string]jsondoc.Object](t, reply.Body)[kind]["id"])
}

// vif makes a port as a tenant would, on a network of its own.
func (p *peer) vif(t *testing.T) string {
	return p.create(t, "port", jsondoc.Object{"network_id": p.create(t, "network", jsondoc.Object{"name": "tenant"})})
}
