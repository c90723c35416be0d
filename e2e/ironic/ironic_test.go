// Package ironic_test runs Muster beside Debian's real Ironic, ironic-inspector and Keystone.
package ironic_test

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	. "muster/e2e/harness"
	"muster/e2e/ironic/peer"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

var burstSize = flag.Int("burst", 30, "how many nodes each burst inspects")

type object = jsondoc.Object

// ironicConf adds a hardware type that calls no BMC, one whose settings can be wrong, and what
// Ironic needs to boot a ramdisk itself. Its pages are small, so that every listing has several.
const ironicConf = `
[DEFAULT]
enabled_hardware_types = fake-hardware,manual-management,ipmi
enabled_bios_interfaces = fake,no-bios
enabled_boot_interfaces = fake,pxe
enabled_console_interfaces = fake,no-console
enabled_deploy_interfaces = fake,direct
enabled_management_interfaces = fake,noop
enabled_power_interfaces = fake,ipmitool
enabled_raid_interfaces = fake,no-raid
enabled_rescue_interfaces = fake,no-rescue
force_raw_images = false
[api]
max_limit = 5
[inspector]
callback_endpoint_override = http://192.0.2.1:5050
[pxe]
tftp_root = $state_path/tftp
tftp_master_path = $state_path/images
`

// site is one Muster beside the shared Ironic. Its Baremetal is Ironic's URL.
type site struct {
	Service
	ironic peer.Ironic
	relay  *relay
	// temporal is its address, in a site that Ironic drives.
	temporal string
}

func startSite(t *testing.T, ironic peer.Ironic, settings ...string) site {
	s := site{ironic: ironic, relay: startRelay(t, ironic.URL)}
	dev := StartDev(t, append([]string{"ironic.url=" + s.relay.URL, "ironic.forget_period=0"}, settings...)...)
	s.Service = Service{T: t, Introspection: dev.Introspection, Baremetal: ironic.URL}
	return s
}

func (s site) run(t *testing.T, name string, test func(*testing.T, site)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		s := s
		s.Service = s.On(t)
		test(t, s)
	})
}

// This test has the machine to itself: a slow Ironic makes Muster read nodes again, and the bursts count its calls.
func TestBesideIronic(t *testing.T) {
	address := FreeAddress(t)
	ironic := peer.StartIronic(t, peer.Options{Inspector: true, InspectorURL: "http://" + address, IronicConf: ironicConf, InspectorConf: "[DEFAULT]\napi_max_limit = 2"})
	// Ironic knows one introspection API, so the sites that it drives take turns at that address.
	driven := func(t *testing.T, settings ...string) site {
		s := site{ironic: ironic, relay: startRelay(t, ironic.URL), Service: Service{T: t, Introspection: "http://" + address, Baremetal: ironic.URL}}
		s.temporal = FreeAddress(t)
		settings = append(settings, "ironic.url="+s.relay.URL, "ironic.forget_period=0", "api.introspection_listen="+address,
			"api.baremetal_listen=127.0.0.1:0", "temporal.address="+s.temporal, "temporal.ui_listen="+FreeAddress(t))
		AwaitReady(t, Start(t, append([]string{Muster(t), "dev", "--data", t.TempDir()}, Set(settings...)...)...), s.Introspection)
		return s
	}
	t.Run("bursts", func(t *testing.T) {
		testBursts(t, driven(t, "inspection.hooks=$default_processing_hooks", "inspection.add_ports=pxe"))
	})
	t.Run("inspections", func(t *testing.T) {
		s := driven(t, "inspection.hooks=$all_hooks", "auto_discovery.enabled=true", "auto_discovery.driver=fake-hardware",
			"policies.source="+filepath.Dir(WriteFile(t, "site.rego", sitePolicy)))
		// The verdicts are checked against the policies once, by a listing that no test is to take for its own.
		Eventually(t, "the first check of the verdicts", func() bool { return s.relay.count("GET /v1/nodes?") > 0 })
		testIronicsOwnInspections(t, s)
		testProcessing(t, s)
		testFieldFaults(t, s)
		testRefusals(t, s)
	})
	// Selections list Ironic's nodes, which the tests above require that no inspection does.
	t.Run("daily work", func(t *testing.T) {
		secretsDir := t.TempDir()
		s := driven(t, "policies.secrets_dir="+secretsDir, "inspection.hooks=$all_hooks")
		testNodeVerbs(t, s)
		testRacks(t, s)
		testTheBMCMethod(t, s, secretsDir)
	})
	t.Run("following", func(t *testing.T) { testFollowingOurOwn(t, driven(t, following...)) })
	t.Run("upkeep", func(t *testing.T) { testUpkeep(t, ironic) })
	t.Run("import", func(t *testing.T) { testImport(t, ironic) })
}

func testBursts(t *testing.T, s site) {
	count := *burstSize
	direct := Burst(t, s.Service, count, "--timeout", "1500")
	calls, patches := s.relay.count(""), s.relay.count("PATCH /v1/nodes/")
	t.Logf("started at Muster: %d of %d finished, %.2f a second, with %d calls to Ironic and %d node PATCHes", direct.Finished, count, direct.PerSecond, calls, patches)
	if calls > 10*count || patches != count {
		t.Errorf("want at most 10 calls and exactly one PATCH for each")
	}
	driven := Burst(t, s.Service, count, "--timeout", "1500", "--via-ironic")
	t.Logf("started at Ironic: %d of %d finished, %.2f a second, with %d calls to Ironic", driven.Finished, count, driven.PerSecond, s.relay.count("")-calls)
}

func testIronicsOwnInspections(t *testing.T, s site) {
	s.run(t, "unmanaged", func(t *testing.T, s site) {
		m := s.manageable(node.Node{})
		s.ironic.Baremetal(t, "node", "inspect", m.name).OK(t)
		s.awaitWaiting(m)
		s.awaitPower(m, node.PowerOn)
		s.Report(m.report(nil))
		s.awaitProvision(m, node.Manageable)
		s.awaitPower(m, node.PowerOff)
		equal(t, "memory in Ironic", s.Node(m.uuid).Properties["memory_mb"], any(jsondoc.Int(4096)))
		Eventually(t, "Ironic to fetch the data", func() bool {
			reply, _ := Try(http.MethodGet, s.Baremetal+"/v1/nodes/"+m.uuid+"/inventory", nil, "X-OpenStack-Ironic-API-Version: 1.82")
			return strings.Contains(string(reply.Body), m.macs[1])
		})
	})
	s.run(t, "managed", func(t *testing.T, s site) {
		images := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(WriteFile(t, "image", "never booted")))))
		defer images.Close()
		image := images.URL + "/image"
		m := s.manageable(node.Node{Driver: "manual-management", DriverInfo: object{"deploy_kernel": image, "deploy_ramdisk": image}})
		s.ironic.Baremetal(t, "node", "inspect", m.name).OK(t)
		s.awaitWaiting(m)
		s.Report(m.report(nil))
		s.awaitProvision(m, node.Manageable)
		equal(t, "ports", len(s.Ports(m.uuid)), 2)
		equal(t, "our calls about boot and power", s.relay.count("PUT /v1/nodes/"+m.uuid+"/"), 0)
	})
	s.run(t, "abort", func(t *testing.T, s site) {
		m := s.manageable(node.Node{})
		s.Provision(m.uuid, "inspect", node.InspectWait)
		s.awaitWaiting(m)
		Eventually(t, "Ironic to take the abort", func() bool { return s.ironic.Baremetal(t, "node", "abort", m.name).Status == 0 })
		equal(t, "error", s.AwaitError(m.uuid), "Canceled by operator")
		s.awaitProvision(m, node.InspectFailed)
		s.awaitPower(m, node.PowerOff)
	})
	s.run(t, "a failure reaches Ironic", func(t *testing.T, s site) {
		m := s.manageable(node.Node{})
		s.Provision(m.uuid, "inspect", node.InspectWait)
		s.awaitWaiting(m)
		s.Report(m.report(object{"/error": "disk on fire"}))
		s.awaitProvision(m, node.InspectFailed)
		Contains(t, s.Node(m.uuid).LastError, "disk on fire")
	})
	s.run(t, "a slow start hides the run before it", func(t *testing.T, s site) {
		m := s.manageable(node.Node{})
		s.inspect(m, nil)
		s.awaitPower(m, node.PowerOff)
		arrived, release := s.relay.hold(t, "GET /v1/nodes/"+m.uuid)
		s.Provision(m.uuid, "inspect", node.InspectWait)
		<-arrived
		status := s.Status(m.uuid)
		equal(t, "status", []any{status.State, status.Finished}, []any{run.Starting, false})
		release()
		s.awaitWaiting(m)
		s.Report(m.report(object{"/inventory/memory/physical_mb": 8192}))
		s.awaitProvision(m, node.Manageable)
		equal(t, "memory in Ironic", s.Node(m.uuid).Properties["memory_mb"], any(jsondoc.Int(8192)))
	})
}

// machine is a server with two NICs, which boots from the first.
type machine struct {
	uuid, name string
	macs       []string
}

var machines atomic.Int32

func newMachine() machine {
	number := machines.Add(1)
	mac := fmt.Sprintf("52:54:00:06:%02x:0", number)
	return machine{name: fmt.Sprintf("server-%d", number), macs: []string{mac + "1", mac + "2"}}
}

// report is the machine's report, with edits by path.
func (m machine) report(edits object) object {
	disk := object{"name": "/dev/sda", "size": 100 << 30, "serial": m.name}
	doc := object{"boot_interface": m.macs[0], "root_disk": disk, "error": nil, "inventory": object{
		"cpu":    object{"count": 8, "architecture": "x86_64", "flags": []string{"vmx"}, "frequency": "2100.000"},
		"memory": object{"physical_mb": 4096}, "disks": []any{disk}, "bmc_address": "0.0.0.0",
		"boot":          object{"current_boot_mode": "uefi", "pxe_interface": m.macs[0]},
		"system_vendor": object{"manufacturer": "Example", "product_name": "R1", "serial_number": m.name},
		"interfaces": []any{
			object{"name": "eno1", "mac_address": m.macs[0], "ipv4_address": "192.0.2.7", "has_carrier": true},
			object{"name": "eno2", "mac_address": m.macs[1], "has_carrier": true},
		},
	}}
	for path, value := range edits {
		if err := jsondoc.ParsePointer(path).Set(doc, value); err != nil {
			panic(err)
		}
	}
	return doc
}

// fullLLDP names port Ethernet1 of the switch 52:54:00:00:0f:01.
var fullLLDP = []any{[]any{1, "04525400000f01"}, []any{2, "0545746865726e657431"}}

// enrol adds a new machine to Ironic, with a port for its first NIC.
func (s site) enrol(n node.Node) machine {
	m := newMachine()
	n.Name = m.name
	m.uuid = s.Enrol(n, m.macs[0])
	return m
}

func (s site) manageable(n node.Node) machine {
	m := s.enrol(n)
	s.Provision(m.uuid, "manage", node.Manageable)
	return m
}

// inspect takes a machine through an inspection that succeeds.
func (s site) inspect(m machine, edits object) {
	s.T.Helper()
	s.Inspect(m.uuid, m.report(edits))
	s.Await(m.uuid, run.Finished)
}

// awaitWaiting is for a start that Ironic makes, some time after it has answered.
func (s site) awaitWaiting(m machine) {
	s.T.Helper()
	Eventually(s.T, m.name+" to be waiting", func() bool {
		reply, _ := Try(http.MethodGet, s.Introspection+"/v1/introspection/"+m.uuid, nil)
		if n := s.Node(m.uuid); n.ProvisionState == node.InspectFailed {
			s.T.Fatal(n.LastError)
		}
		return strings.Contains(string(reply.Body), `"waiting"`)
	})
}

func (s site) awaitProvision(m machine, want node.ProvisionState) {
	s.T.Helper()
	Eventually(s.T, fmt.Sprintf("%s to be %s", m.name, want), func() bool { return s.Node(m.uuid).ProvisionState == want })
}

func (s site) awaitPower(m machine, want node.PowerState) {
	s.T.Helper()
	Eventually(s.T, fmt.Sprintf("%s to be in %s", m.name, want), func() bool {
		n := s.Node(m.uuid)
		return n.PowerState == want && n.TargetPowerState == "" && n.Text("reservation") == ""
	})
}

func (s site) timeline(m machine) string { return fmt.Sprint(s.Timeline(m.uuid).Events) }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
