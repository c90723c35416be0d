// Package peer starts Debian's real Ironic, ironic-inspector and Keystone for a test, on free ports.
package peer

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"muster/e2e/harness"
	"muster/internal/platform/jsondoc"
	"muster/internal/testenv/needs"
)

// Options say how Ironic is run.
type Options struct {
	Inspector    bool   // run ironic-inspector too
	InspectorURL string // the introspection API that Ironic drives; by default ironic-inspector's
	// IronicConf and InspectorConf override the services' settings. $state_path is Dir in the first.
	IronicConf, InspectorConf string
}

// redfishConf is an IronicConf that adds Ironic's own redfish driver, which inspects without a boot.
// Ironic then talks to a BMC only when it is asked to.
const redfishConf = `
[DEFAULT]
enabled_hardware_types = fake-hardware,redfish
enabled_bios_interfaces = fake,no-bios
enabled_boot_interfaces = fake,pxe
enabled_console_interfaces = fake,no-console
enabled_deploy_interfaces = fake,direct
enabled_inspect_interfaces = redfish,no-inspect
default_inspect_interface = redfish
enabled_management_interfaces = fake,redfish
enabled_power_interfaces = fake,redfish
enabled_raid_interfaces = fake,no-raid
enabled_rescue_interfaces = fake,no-rescue
[conductor]
sync_power_state_interval = 0
`

// StartRedfishIronic starts an Ironic that has its own redfish driver.
func StartRedfishIronic(t testing.TB) Ironic {
	t.Helper()
	if exec.Command("/usr/bin/python3", "-c", "import sushy").Run() != nil {
		needs.Missing(t, "sushy, from the package python3-sushy (make deps)")
	}
	return StartIronic(t, Options{IronicConf: redfishConf})
}

// Ironic is a running Ironic. Its directory holds {ironic,inspector}.{conf,log,pid} and clouds.yaml.
type Ironic struct {
	Dir, URL     string
	InspectorURL string // the real ironic-inspector's, if it runs
}

// StartIronic returns once the services answer. They end with the test.
func StartIronic(t testing.TB, options Options) Ironic {
	t.Helper()
	needs.Program(t, "curl", "curl")
	needs.Program(t, "ironic", "ironic-common")
	ironic, inspector := harness.FreeAddress(t), harness.FreeAddress(t)
	p := Ironic{Dir: t.TempDir(), URL: "http://" + ironic}
	flags := []string{"--ironic-port", port(ironic), "--inspector-port", port(inspector)}
	if options.Inspector {
		needs.Program(t, "ironic-inspector", "python3-ironic-inspector")
		p.InspectorURL = "http://" + inspector
	} else {
		flags = append(flags, "--no-inspector")
	}
	if options.InspectorURL != "" {
		flags = append(flags, "--inspector-url", options.InspectorURL)
	}
	for name, text := range map[string]string{"ironic.local.conf": options.IronicConf, "inspector.local.conf": options.InspectorConf} {
		if err := os.WriteFile(filepath.Join(p.Dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Cleanup(func() { script(t, "openstack-peer", "down", p.Dir) })
	script(t, "openstack-peer", append([]string{"up", p.Dir}, flags...)...)
	return p
}

// Baremetal runs the baremetal command against Ironic.
func (p Ironic) Baremetal(t testing.TB, args ...string) harness.Result {
	t.Helper()
	cloud := []string{"no_proxy=*", "OS_CLOUD=peer", "OS_CLIENT_CONFIG_FILE=" + filepath.Join(p.Dir, "clouds.yaml")}
	return harness.Run(t, cloud, append([]string{needs.Program(t, "baremetal", "python3-ironicclient")}, args...)...)
}

// Password is that of each of Keystone's users: admin, reader and service.
const Password = "password"

// Keystone is a running Keystone.
type Keystone struct {
	URL string // ends in /v3

	t         testing.TB
	dir, port string
}

// StartKeystone returns once Keystone answers. It ends with the test.
func StartKeystone(t testing.TB) Keystone {
	t.Helper()
	needs.Program(t, "curl", "curl")
	needs.Program(t, "keystone-manage", "python3-keystone")
	address := harness.FreeAddress(t)
	k := Keystone{URL: "http://" + address + "/v3", t: t, dir: t.TempDir(), port: port(address)}
	t.Cleanup(k.Stop)
	k.Start()
	return k
}

// Start starts a stopped Keystone, with more of keystone-peer's flags. Earlier tokens stay valid.
func (k Keystone) Start(flags ...string) {
	script(k.t, "keystone-peer", append([]string{"up", k.dir, "--port", k.port}, flags...)...)
}

// Stop stops Keystone.
func (k Keystone) Stop() { script(k.t, "keystone-peer", "down", k.dir) }

// Token returns a new token of a user's, scoped to a project or else to the system.
func (k Keystone) Token(t testing.TB, user, project string) string {
	t.Helper()
	type object = jsondoc.Object
	domain, scope := object{"id": "default"}, object{"system": object{"all": true}}
	if project != "" {
		scope = object{"project": object{"name": project, "domain": domain}}
	}
	identity := object{"methods": []string{"password"}, "password": object{"user": object{"name": user, "domain": domain, "password": Password}}}
	return harness.Expect(t, http.StatusCreated, http.MethodPost, k.URL+"/auth/tokens",
		object{"auth": object{"identity": identity, "scope": scope}}, "Content-Type: application/json").Header.Get("X-Subject-Token")
}

func port(address string) string {
	_, number, _ := net.SplitHostPort(address)
	return number
}

// script does not use the test's context, which has ended by the time of the clean-up.
func script(t testing.TB, name string, args ...string) {
	t.Helper()
	if output, err := exec.Command(needs.Checkout("e2e", "peers", name), args...).CombinedOutput(); err != nil {
		t.Fatalf("%s %s: %v\n%s", name, args[0], err, output)
	}
}
