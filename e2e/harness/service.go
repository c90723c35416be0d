package harness

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"muster/api/client"
	"muster/internal/inspection/history"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/sim"
)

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

// expecting returns the typed client of the introspection API. Its calls fail unless the reply has exactly this status.
func (s Service) expecting(status int) *client.Client {
	s.T.Helper()
	typed, err := client.New(client.Options{URL: s.Introspection, HTTP: exactStatus(status)})
	s.check(err)
	return typed
}

func (s Service) check(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

// API makes a raw request to the introspection API.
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
	reply := s.Metal(http.StatusCreated, http.MethodPost, "/v1/nodes", body)
	uuid := Decode[struct{ UUID string }](s.T, reply.Body).UUID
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
	s.check(err)
	s.T.Cleanup(fleet.Close)
	return fleet.Servers()
}

// Node reads a node.
func (s Service) Node(ident string) node.Node {
	s.T.Helper()
	reply := s.Metal(http.StatusOK, http.MethodGet, "/v1/nodes/"+ident, nil)
	n, err := node.FromDocument(Decode[jsondoc.Object](s.T, reply.Body))
	s.check(err)
	return n
}

// Ports reads a node's ports, by MAC.
func (s Service) Ports(ident string) map[string]node.Port {
	s.T.Helper()
	ports := map[string]node.Port{}
	reply := s.Metal(http.StatusOK, http.MethodGet, "/v1/ports/detail?node="+ident, nil)
	list := Decode[struct{ Ports []node.Port }](s.T, reply.Body)
	for _, port := range list.Ports {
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
	err := s.expecting(http.StatusAccepted).Start(context.Background(), ident, client.StartOptions{})
	s.check(err)
}

// ReadBMC inspects a node by the bmc method, and waits for that to finish.
func (s Service) ReadBMC(ident string) {
	s.T.Helper()
	s.check(s.expecting(http.StatusAccepted).StartOutOfBand(context.Background(), ident))
	s.Await(ident, run.Finished)
}

// Diff reads what changed in a node's newest inventory.
func (s Service) Diff(ident string) history.Diff {
	s.T.Helper()
	diff, err := s.expecting(http.StatusOK).Diff(context.Background(), ident, history.DiffQuery{})
	s.check(err)
	return diff
}

// Status reads a node's status.
func (s Service) Status(ident string) client.Status {
	s.T.Helper()
	status, err := s.expecting(http.StatusOK).Status(context.Background(), ident)
	s.check(err)
	return status
}

// Await waits for a state, and fails if the run ends in another.
func (s Service) Await(ident string, state run.State) (status client.Status) {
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
	report, err := encodeBody(body)
	s.check(err)
	reply, err := s.expecting(http.StatusAccepted).Report(context.Background(), report)
	s.check(err)
	return reply.UUID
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
	timeline, err := s.expecting(http.StatusOK).Timeline(context.Background(), ident, "")
	s.check(err)
	return timeline
}
