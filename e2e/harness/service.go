package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"muster/api/introspection"
	"muster/internal/inspection/history"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/sim"
)

// Reply is an HTTP reply.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Client makes every request. It keeps no connections, as servers are killed under it.
var Client = &http.Client{Timeout: Patience, Transport: &http.Transport{DisableKeepAlives: true}}

// Try sends a request with no Content-Type. A body of []byte or string goes as it is, and
// any other as JSON. Headers are "Name: value".
func Try(method, url string, body any, headers ...string) (Reply, error) {
	var payload []byte
	switch body := body.(type) {
	case nil:
	case []byte:
		payload = body
	case string:
		payload = []byte(body)
	default:
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return Reply{}, err
		}
	}
	req, err := http.NewRequest(method, url, bytes.NewReader(payload))
	if err != nil {
		return Reply{}, err
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ":")
		req.Header.Set(name, strings.TrimSpace(value))
	}
	response, err := Client.Do(req)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return Reply{response.StatusCode, response.Header, data}, err
}

// Expect is Try for a request that must get a certain status.
func Expect(t testing.TB, status int, method, url string, body any, headers ...string) Reply {
	t.Helper()
	reply, err := Try(method, url, body, headers...)
	if err != nil || reply.Status != status {
		t.Fatalf("%s %s: status %d, want %d: %.2000s (%v)", method, url, reply.Status, status, reply.Body, err)
	}
	return reply
}

// Decode reads JSON, with numbers as json.Number.
func Decode[T any, Text string | []byte](t testing.TB, text Text) (value T) {
	t.Helper()
	if err := jsondoc.Decode([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.2000s", err, text)
	}
	return value
}

// Service is a client of the two APIs. Baremetal may be a real Ironic's URL.
type Service struct {
	T                        testing.TB
	Introspection, Baremetal string
}

// On returns the same client for a subtest.
func (s Service) On(t testing.TB) Service {
	s.T = t
	return s
}

// API calls the introspection API.
func (s Service) API(status int, method, path string, body any) Reply {
	s.T.Helper()
	return Expect(s.T, status, method, s.Introspection+path, body)
}

// Metal calls the Bare Metal API, at a version that Debian's Ironic has too.
func (s Service) Metal(status int, method, path string, body any) Reply {
	s.T.Helper()
	return Expect(s.T, status, method, s.Baremetal+path, body, "X-OpenStack-Ironic-API-Version: 1.82", "Content-Type: application/json")
}

// CLI runs a client command against the service.
func (s Service) CLI(args ...string) Result {
	s.T.Helper()
	return Run(s.T, []string{"MUSTER_URL=" + s.Introspection}, append([]string{Muster(s.T)}, args...)...)
}

// Enrol adds a node and its ports, and returns its UUID. The driver defaults to fake-hardware.
func (s Service) Enrol(n node.Node, macs ...string) string {
	s.T.Helper()
	n = n.Clone()
	body := jsondoc.Object{"driver": n.Driver, "driver_info": n.DriverInfo, "properties": n.Properties, "extra": n.Extra}
	if n.Driver == "" {
		body["driver"] = "fake-hardware"
	}
	for field, value := range map[string]string{"name": n.Name, "network_interface": n.NetworkInterface} {
		if value != "" {
			body[field] = value
		}
	}
	uuid := Decode[struct{ UUID string }](s.T, s.Metal(http.StatusCreated, http.MethodPost, "/v1/nodes", body).Body).UUID
	for _, mac := range macs {
		s.Metal(http.StatusCreated, http.MethodPost, "/v1/ports", jsondoc.Object{"node_uuid": uuid, "address": mac})
	}
	return uuid
}

// EnrolServer adds a simulated server, and returns its UUID.
func (s Service) EnrolServer(server *sim.Server) string {
	s.T.Helper()
	return s.Enrol(server.Node(), server.Ports()[0].Address)
}

// Simulate starts simulated servers that report to the service. They are not enrolled.
func (s Service) Simulate(options sim.Options) []*sim.Server {
	s.T.Helper()
	options.CallbackURL = s.Introspection + "/v1/continue"
	fleet, err := sim.Start(options)
	if err != nil {
		s.T.Fatal(err)
	}
	s.T.Cleanup(fleet.Close)
	return fleet.Servers()
}

// Node reads a node.
func (s Service) Node(ident string) node.Node {
	s.T.Helper()
	n, err := node.FromDocument(Decode[jsondoc.Object](s.T, s.Metal(http.StatusOK, http.MethodGet, "/v1/nodes/"+ident, nil).Body))
	if err != nil {
		s.T.Fatal(err)
	}
	return n
}

// Ports reads a node's ports, by MAC.
func (s Service) Ports(ident string) map[string]node.Port {
	s.T.Helper()
	ports := map[string]node.Port{}
	for _, port := range Decode[struct{ Ports []node.Port }](s.T, s.Metal(http.StatusOK, http.MethodGet, "/v1/ports/detail?node="+ident, nil).Body).Ports {
		ports[port.Address] = port
	}
	return ports
}

// Provision applies a verb, and waits for a provision state.
func (s Service) Provision(ident, verb string, want node.ProvisionState) {
	s.T.Helper()
	s.Metal(http.StatusAccepted, http.MethodPut, "/v1/nodes/"+ident+"/states/provision", jsondoc.Object{"target": verb})
	Eventually(s.T, fmt.Sprintf("%s to be %s", ident, want), func() bool { return s.Node(ident).ProvisionState == want })
}

// Begin starts an inspection.
func (s Service) Begin(ident string) {
	s.T.Helper()
	s.API(http.StatusAccepted, http.MethodPost, "/v1/introspection/"+ident, nil)
}

// Status reads a node's status.
func (s Service) Status(ident string) introspection.Status {
	s.T.Helper()
	return Decode[introspection.Status](s.T, s.API(http.StatusOK, http.MethodGet, "/v1/introspection/"+ident, nil).Body)
}

// Await waits for a state, and fails if the run ends in another.
func (s Service) Await(ident string, state run.State) (status introspection.Status) {
	s.T.Helper()
	Eventually(s.T, fmt.Sprintf("%s to be %s", ident, state), func() bool {
		status = s.Status(ident)
		return status.State == state || status.Finished
	})
	if status.State != state {
		s.T.Fatalf("%s is %s, want %s: %+v", ident, status.State, state, s.Timeline(ident).Events)
	}
	return status
}

// AwaitError waits for a run to fail, and returns its message.
func (s Service) AwaitError(ident string) string {
	s.T.Helper()
	return *s.Await(ident, run.Errored).Error
}

// Report posts a report that must be accepted, and returns the node's UUID.
func (s Service) Report(body any) string {
	s.T.Helper()
	return Decode[struct{ UUID string }](s.T, s.API(http.StatusAccepted, http.MethodPost, "/v1/continue", body).Body).UUID
}

// Inspect starts an inspection and, once it waits, posts its report.
func (s Service) Inspect(ident string, report any) {
	s.T.Helper()
	s.Begin(ident)
	s.Await(ident, run.Waiting)
	s.Report(report)
}

// Timeline reads the timeline of a node's latest run.
func (s Service) Timeline(ident string) history.Timeline {
	s.T.Helper()
	return Decode[history.Timeline](s.T, s.API(http.StatusOK, http.MethodGet, "/v1/introspection/"+ident+"/timeline", nil).Body)
}
