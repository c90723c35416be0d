package hooks_test

import (
	"strings"
	"testing"

	"muster/internal/config"
	"muster/internal/processing/hooks"
)

func TestHookLists(t *testing.T) {
	const everything = `"cpu_arch": "x86_64", "memory_mb": 4096, "cpus": 8, "local_gb": 99`
	for list, want := range map[string]string{
		"$default_hooks":                     `{"cpu_arch": "x86_64"}`,
		"$default_hooks,memory,architecture": `{"cpu_arch": "x86_64", "memory_mb": 4096}`,
		"$recommended_hooks":                 `{` + everything + `, "capabilities": "boot_mode:uefi,cpu_vt:true,cpu_aes:true"}`,
		"$all_hooks":                         `{` + everything + `, "capabilities": "boot_mode:uefi,cpu_vt:true,cpu_aes:true"}`,
		"$default_processing_hooks,extra_hardware,lldp_basic,local_link_connection,physnet_cidr_map,raid_device,accelerators": `{` +
			everything + `, "capabilities": "cpu_vt:true,cpu_aes:true,boot_mode:uefi"}`,
	} {
		m := newMachine(t)
		m.settings.Hooks = strings.Split(list, ",")
		out := m.run()
		equalJSON(t, want, out.Node.Properties)
		equal(t, map[string]bool{mac1: true}, pxeFlags(out))
		equal(t, []string{}, out.Warnings)
	}
}

func TestBadSettingsStopTheStart(t *testing.T) {
	for assignments, want := range map[string]string{
		"hooks=memroy":                               `unknown hook "memroy"; did you mean memory?`,
		"hooks=default_hooks":                        "did you mean $default_hooks?",
		"hooks=ports,validate-interfaces":            "ports needs validate-interfaces earlier",
		"hooks=local-link-connection":                "needs validate-interfaces",
		"hooks=physnet_cidr_map":                     "needs validate-interfaces",
		"add_ports=disabled keep_ports=added":        "contradict",
		"cpu_capabilities=vmx":                       "not flag:capability",
		`pci_device_alias={"vendor_id":"1"}`:         "pci_device_alias",
		"known_accelerators=testdata/absent.yaml":    "no such file",
		"physical_network_cidr_map=192.0.2.1/24:net": "did you mean 192.0.2.0/24?",
		"physical_network_cidr_map=192.0.2.0/24":     "not CIDR:name",
		"physical_network_cidr_map=2001:db8::/32":    "not CIDR:name",
	} {
		set := []string{"inspection.hooks=$all_hooks"}
		for assignment := range strings.FieldsSeq(assignments) {
			set = append(set, "inspection."+assignment)
		}
		settings, err := config.Load(config.Sources{Set: set})
		if err != nil {
			t.Fatal(err)
		}
		if _, err = hooks.New(settings.Inspection.Processing); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", assignments, err, want)
		}
	}
}

func TestRamdiskError(t *testing.T) {
	newMachine(t).reports("/error", `"Errors:\n* disk \u001b[31mgone password=x"`).failsWith("error: Errors: * disk  [31mgone password=******")
	newMachine(t).reports("/error", `["a"]`).reports("/inventory", "null").failsWith(`ramdisk reported an error: ["a"]`)
	newMachine(t).reports("/inventory", "[]").failsWith("no inventory")
	newMachine(t).reports("/error", `"boom"`).nics().failsWith("boom; the report has no network interface")

	out, err := newMachine(t).reports("/error", "%q", strings.Repeat("x", 1<<20)).reports("/inventory/cpu", "5").try()
	if err == nil || len(err.Error()) > 2100 {
		t.Error("want a short error")
	}
	warns(t, out, "inventory.cpu was skipped")
}

func TestPreprocessHooksRunFirst(t *testing.T) {
	m := newMachine(t).has("root_device", `{"serial": "absent"}`).reports("/error", `"boom"`)
	m.settings.Hooks = []string{"root-device", "ramdisk-error"}
	m.failsWith("boom")
}

func TestAReportCannotForgeResults(t *testing.T) {
	m := newMachine(t).reports("/auto_discovered", "true").reports("/parsed_lldp", `{"eth0": {}}`).reports("/site", `{"rack": 9007199254740993}`)
	data := m.run().PluginData
	equalJSON(t, `[null, null, {"rack": 9007199254740993}]`, []any{data["auto_discovered"], data["parsed_lldp"], data["site"]})

	m.input.AutoDiscovered = true
	equal(t, true, m.run().PluginData["auto_discovered"])
}

func TestOverwriteExisting(t *testing.T) {
	m := newMachine(t).has("cpus", "2").has("memory_mb", `""`).hasPorts(mac2)
	m.settings.OverwriteExisting = false
	out := m.run()
	equalJSON(t, "[2, 4096]", []any{out.Node.Properties["cpus"], out.Node.Properties["memory_mb"]})
	equal(t, map[string]bool{mac1: true, mac2: true}, pxeFlags(out))
}
