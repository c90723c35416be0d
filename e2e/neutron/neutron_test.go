// Package neutron_test runs muster dev against a real Neutron.
package neutron_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/bcrypt"

	. "muster/e2e/harness"
	"muster/internal/network"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/sim"
)

// site is what the subtests share, as Neutron is slow to start.
type site struct {
	dev     *Dev
	neutron *peer
	servers []*sim.Server
	taken   atomic.Int32
}

// scene is one subtest, with a node of its own.
type scene struct {
	Service
	*site
	t         *testing.T
	server    *sim.Server
	uuid, mac string
}

func (s *site) run(t *testing.T, name string, test func(scene)) {
	t.Run(name, func(t *testing.T) { test(s.scene(t)) })
}

// together runs subtests at once. They mostly wait, so -parallel does not limit them.
func (s *site) together(t *testing.T, tests map[string]func(scene)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { s.run(t, name, test) })
	}
	running.Wait()
}

func (s *site) scene(t *testing.T) scene {
	server := s.servers[s.taken.Add(1)-1]
	c := scene{Service: s.dev.On(t), site: s, t: t, server: server, mac: server.Ports()[0].Address}
	n := server.Node()
	n.NetworkInterface = "neutron"
	c.uuid = c.Enrol(n, c.mac)
	server.SetNeverReport(true)
	return c
}

func (s *site) restartWith(settings ...string) {
	s.dev.Argv = append(s.dev.Argv, Set(settings...)...)
	s.dev.Restart()
}

func TestWithNeutron(t *testing.T) {
	s := &site{neutron: newPeer(t)}
	// With no poll and no timeout to speak of, only an event can end a wait.
	s.dev = StartDev(t, "neutron.url="+s.neutron.proxy.URL, "neutron.poll_period=1h", "neutron.timeout=1h", "neutron.repair_period=1h",
		"neutron.inspection_network=inspection", "neutron.provisioning_network=provisioning", "neutron.cleaning_network=absent",
		"neutron.inspection_dhcp_options=bootfile-name=ipxe.efi", "inspection.repair_period=2s")
	s.servers = s.dev.Simulate(sim.Options{Count: 24})
	s.neutron.start(t, s.dev.Baremetal, "")
	s.neutron.create(t, "network", jsondoc.Object{"name": "provisioning"})
	s.together(t, map[string]func(scene){
		"power-on waits for the port": powerOnWaitsForThePort,
		"refuse":                      failsWith("refuse", "Neutron refused to bind port"),
		"error":                       failsWith("error", "went to ERROR"),
		"abort during the attach":     abortDuringTheAttach,
		"terminated workflow":         terminatedWorkflow,
		"deleted node":                deletedDuringAnInspection,
		"caller boots":                callerBoots,
		"provisioning":                provisioning,
		"tenant":                      tenant,
		"tenant failures":             tenantFailures,
		"terminated, then cancelled":  terminatedThenCancelled,
		"false events":                falseEvents,
	})

	s.restartWith("neutron.poll_period=1s", "neutron.repair_period=1s")
	s.run(t, "restart while waiting", restartWhileWaiting)
	s.run(t, "crash before the reply to a create", crashDuringCreate)
	s.run(t, "delete wait", deleteWait)

	s.restartWith("neutron.timeout=8s")
	s.together(t, map[string]func(scene){
		"stall":                   failsWith("stall", "timed out after 8s (neutron.timeout)", "is DOWN"),
		"failed detach":           failedDetach,
		"deleted on provisioning": deletedOnProvisioning,
	})

	s.requireBasicAuth(t)
	s.run(t, "basic auth", func(c scene) { c.change("add-provisioning").OK(c.t) })
}

// requireBasicAuth restarts both sides with a password, and with events as the only way to end a wait.
func (s *site) requireBasicAuth(t *testing.T) {
	hash, err := bcrypt.GenerateFromPassword([]byte("secret"), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	s.restartWith("neutron.poll_period=1h", "neutron.timeout=1h",
		"auth.strategy=basic", "auth.readers=viewer", "auth.htpasswd_file="+WriteFile(t, "htpasswd", fmt.Sprintf("neutron:%s\nviewer:%[1]s\n", hash)))
	open := s.dev.Baremetal
	as := func(user, url string) string { return strings.Replace(url, "//", "//"+user+":secret@", 1) }
	Expect(t, http.StatusUnauthorized, http.MethodPost, open+"/v1/events", nil)
	Expect(t, http.StatusForbidden, http.MethodPost, as("viewer", open)+"/v1/events", nil)
	s.neutron.start(t, open+"/v1", "auth_type = http_basic\nusername = neutron\npassword = secret\n")
	s.dev.Introspection, s.dev.Baremetal = as("neutron", s.dev.Introspection), as("neutron", open)
}

func TestWithoutNeutron(t *testing.T) {
	dev := StartDev(t)
	dev.Enrol(node.Node{Name: "n1", NetworkInterface: "neutron"}, "52:54:00:00:00:01")
	Contains(t, string(dev.API(http.StatusBadRequest, http.MethodPost, "/v1/introspection/n1", nil).Body), "network_interface=neutron", "neutron.url")
	Contains(t, dev.CLI("network", "add-cleaning", "n1").Stderr, "neutron.cleaning_network")
	Contains(t, dev.CLI("network", "unconfigure-tenant", "n1").Stderr, "neutron.url")
}

func TestEventsAreOnlyLoggedBesideIronic(t *testing.T) {
	dev := StartDev(t, "ironic.url=http://"+FreeAddress(t))
	dev.Metal(http.StatusNoContent, http.MethodPost, "/v1/events", batch(event("network.bind_port", otherPort, "52:54:00:00:00:01", "ACTIVE")))
	Contains(t, dev.Output(), "Ironic owns the networks")
	Contains(t, dev.CLI("network", "show", "n1").Stderr, "ironic.url is set")
}

func (c scene) network() network.State {
	c.t.Helper()
	return Decode[network.State](c.t, c.API(http.StatusOK, http.MethodGet, "/v1/fleet/nodes/"+c.uuid+"/network", nil).Body)
}

// change runs a command of muster network to its end.
func (c scene) change(command string, flags ...string) Result {
	c.t.Helper()
	cli := Start(c.t, append([]string{Muster(c.t), "--url", c.Introspection, "network", command, c.uuid, "--wait"}, flags...)...)
	status := cli.Wait() // which, unlike CLI, gives up in the end
	return Result{Stdout: cli.Output(), Status: status}
}

// expectFailure checks that a command failed, and said why.
func (c scene) expectFailure(result Result, parts ...string) {
	c.t.Helper()
	c.expect("exit status", result.Status, 1)
	Contains(c.t, result.Stdout, parts...)
}

func (c scene) waitingFor() string {
	return fmt.Sprint(c.Node(c.uuid).DriverInternalInfo["waiting_for"])
}

func (c scene) expect(what string, got, want any) {
	c.t.Helper()
	if got != want {
		c.t.Errorf("%s: %v, want %v", what, got, want)
	}
}

// expectDetached checks that neither side has a trace of a port.
func (c scene) expectDetached() {
	c.t.Helper()
	c.neutron.expectPorts(c.t, c.uuid, 0)
	if state := c.network(); state.Network != "" || len(state.Leaving)+len(state.WaitingFor) > 0 || state.Ports[0].VIF != "" {
		c.t.Errorf("not detached: %+v", state)
	}
	c.expect("waiting_for", c.waitingFor(), "<nil>")
}
