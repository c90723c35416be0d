package policies_test

import (
	"encoding/hex"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"muster/internal/config"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/processing/hooks"
	"muster/internal/testenv/inventorytest"
	"muster/internal/testenv/needs"
	"muster/policies"
	"muster/policies/datafile"
	"muster/policies/rules"
)

// processed is an unnamed node whose report has been through the hooks.
func processed(t testing.TB, body []byte, discovered bool) policies.Input {
	t.Helper()
	settings := config.Default().Inspection.Processing
	settings.Hooks = []string{"$default_hooks", "root-device", "parse-lldp"}
	pipeline, err := hooks.New(settings)
	if err != nil {
		t.Fatal(err)
	}
	report, err := inventory.Parse(body)
	if err != nil {
		t.Fatal(err)
	}
	out, err := pipeline.Run(hooks.Input{Report: report, AutoDiscovered: discovered, Node: node.Node{UUID: nodeUUID, Driver: "ipmi", AutoDiscovered: discovered}})
	if err != nil {
		t.Fatal(err)
	}
	return policies.Input{Node: out.Node, Ports: out.Ports, Inventory: report.Document, PluginData: out.PluginData,
		Legacy: func() jsondoc.Object { return report.Legacy(out.PluginData) }}
}

func shared(t testing.TB, name string) []byte {
	t.Helper()
	text, err := os.ReadFile(needs.Shared(t, "cases/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func rulesIn(t *testing.T, name string) (bodies []string) {
	t.Helper()
	all, err := rules.ReadFile(name, shared(t, "rules/"+name))
	if err != nil {
		t.Fatal(err)
	}
	for _, body := range all {
		bodies = append(bodies, string(body))
	}
	return bodies
}

// variables reads an Ansible file, with the variables that rules refer to filled in.
func variables(t *testing.T, name string) jsondoc.Object {
	t.Helper()
	text := regexp.MustCompile(`\{\{ ?inspector_rule_var_(\w+) ?\}\}`).ReplaceAllString(string(shared(t, "rules/"+name)), "my_$1")
	value, err := datafile.Decode(name, []byte(strings.ReplaceAll(text, "my_lldp_switch_port_interface", "eno1")))
	if err != nil {
		t.Fatal(err)
	}
	return value.(jsondoc.Object)
}

func server(t *testing.T, vendor, product, portDescription string, memoryMB, diskGiB int) []byte {
	t.Helper()
	disk := jsondoc.Object{"name": "/dev/sda", "size": diskGiB << 30, "serial": "D1"}
	return []byte(stored(jsondoc.Object{"root_disk": disk, "boot_interface": "52:54:00:00:00:01", "inventory": jsondoc.Object{
		"cpu":           jsondoc.Object{"count": 8, "architecture": "x86_64", "model_name": "Xeon", "frequency": "2100.000"},
		"memory":        jsondoc.Object{"physical_mb": memoryMB},
		"disks":         []any{disk},
		"bmc_address":   "192.0.2.9",
		"system_vendor": jsondoc.Object{"manufacturer": vendor, "product_name": product, "serial_number": "S1"},
		"interfaces": []any{jsondoc.Object{"name": "eno1", "mac_address": "52:54:00:00:00:01", "ipv4_address": "192.0.2.10",
			"lldp": []any{[]any{4, hex.EncodeToString([]byte(portDescription))}}}},
	}}))
}

func TestKayobeAndAlaskaRules(t *testing.T) {
	var bodies []string
	kayobe := variables(t, "kayobe-inspector-dialect.yml")
	for _, name := range slices.Concat(kayobe["inspector_rules_default"].([]any), kayobe["inspector_rules_ipmi"].([]any),
		kayobe["inspector_rules_redfish"].([]any), []any{"inspector_rule_save_data"}) {
		bodies = append(bodies, stored(kayobe[strings.Trim(name.(string), "{ }")]))
	}
	for _, rule := range variables(t, "alaska-site-inspector.yml")["inspector_rules_extra"].([]any) {
		bodies = append(bodies, stored(rule))
	}
	same(t, len(bodies), 17)
	set := ruleSet(t, bodies...)

	in := processed(t, server(t, "Dell Inc.", "PowerEdge R730xd", "compute-7", 8192, 100), false)
	v := judge(t, set, in)
	same(t, v.Failures, nil)
	same(t, judge(t, set, again(t, in, v)).Node, v.Node)
	same(t, v.Node.Name, "compute-7")
	same(t, stored(v.Node.Properties["root_device"]), `{"serial":"D1"}`)
	same(t, v.Node.DriverInfo, jsondoc.Object{
		"deploy_kernel": "my_deploy_kernel", "deploy_ramdisk": "my_deploy_ramdisk", "ipmi_username": "my_ipmi_username", "ipmi_password": "my_ipmi_password",
		"redfish_username": "my_redfish_username", "redfish_password": "my_redfish_password", "redfish_address": "192.0.2.9", "redfish_verify_ca": "my_redfish_verify_ca",
	})
	mentions(t, v.Node.Extra["introspection_data"].(string), `'cpus': 8, 'error': None`)
	delete(v.Node.Extra, "introspection_data")
	same(t, v.Node.Extra, object(t, `{"pxe_interface_mac": "52:54:00:00:00:01",
		"system_vendor": {"manufacturer": "Dell Inc.", "product_name": "PowerEdge R730xd", "serial_number": "S1", "bios_version": "2.6.0"}}`))

	v = judge(t, set, processed(t, server(t, "Dell Inc.", "PowerEdge R740", "TenGigabitEthernet 1/1/1", 8192, 100), false))
	same(t, []any{v.Node.Name, v.Node.Extra["system_vendor"].(jsondoc.Object)["bios_version"], len(v.Failures)}, []any{"", nil, 0})
}

func TestTripleOProfiles(t *testing.T) {
	set := ruleSet(t, rulesIn(t, "tripleo-profile-matching.json")...)
	for diskGiB, want := range map[int]string{20: "profile:old", 100: "compute_profile:1,control_profile:1", 2000: "profile:swift-storage"} {
		in := processed(t, server(t, "", "", "", 8192, diskGiB), false)
		in.Node.Properties["capabilities"] = "profile:old"
		same[any](t, judge(t, set, in).Node.Properties["capabilities"], want)
	}
	same(t, judge(t, set, processed(t, server(t, "", "", "", 2048, 100), false)).Failures,
		[]string{"rule " + ruleUUID(1) + ": Memory too low, expected at least 4 GiB"})
}

func TestTripleODiscovery(t *testing.T) {
	set := ruleSet(t, rulesIn(t, "tripleo-discovery-by-vendor.json")...)
	of := func(vendor string, discovered bool) string {
		v := judge(t, set, processed(t, server(t, vendor, "", "", 8192, 100), discovered))
		same(t, v.Failures, nil)
		return v.Node.Driver + " " + stored(v.Node.DriverInfo)
	}
	same(t, of("Dell Inc.", true), `pxe_drac {"drac_address":"192.0.2.9","drac_password":"REPLACED","drac_username":"admin"}`)
	same(t, of("HPE", true), `ipmi {"ipmi_password":"REPLACED","ipmi_username":"admin"}`)
	same(t, of("Dell Inc.", false), `ipmi {}`)
}

func TestESIProperties(t *testing.T) {
	v := judge(t, ruleSet(t, rulesIn(t, "esi-cpu-properties.json")...), processed(t, server(t, "", "", "", 8192, 100), false))
	same(t, []any{v.Node.Properties["cpu_model_name"], v.Node.Properties["cpu_frequency"]}, []any{"Xeon", "2100.000"})
}

func TestMisindentedYAMLIsRefusedWithItsLine(t *testing.T) {
	const name = "understack-firmware-traits-misindented.yaml"
	if _, err := rules.ReadFile(name, shared(t, "rules/"+name)); err == nil || !strings.HasPrefix(err.Error(), name+":3: not valid YAML") {
		t.Errorf("got %v", err)
	}
}

func TestExamplesOnRealMachines(t *testing.T) {
	set, samples := shipped(t), inventorytest.Samples(t)
	samples["captured"] = shared(t, "captured/ipa-callback.json")
	var got []string
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		v := judge(t, set, processed(t, samples[name], true))
		same(t, v.Failures, nil)
		capabilities, _ := v.Node.Capabilities()
		got = append(got, strings.Join(append([]string{name + ":", capabilities["profile"]}, v.Node.Traits...), " "))
	}
	same(t, got, []string{
		"captured: general",
		"dell-r320-lldp-extra-numa: general",
		"dell-r650-blank-vendor-null-memory: gpu CUSTOM_GPU CUSTOM_GPU_NVIDIA",
		"dell-r650-gpu-extra: gpu CUSTOM_GPU CUSTOM_GPU_NVIDIA",
		"dell-r6525-nvme-infiniband: compute CUSTOM_NVME",
		"dell-r740-gpu-lldp: gpu CUSTOM_GPU CUSTOM_GPU_NVIDIA",
		"dell-r7615-ironic-format: compute",
		"hp-bl460c-gen8-extra-hardware-raw: compute",
		"unbranded-19-disks-inventory-only: storage",
	})
}

func TestDriftPolicyReadsTheRealDiff(t *testing.T) {
	parse := func(memoryMB int) *inventory.Report {
		report, err := inventory.Parse(server(t, "", "", "", memoryMB, 100))
		if err != nil {
			t.Fatal(err)
		}
		return report
	}
	in := processed(t, server(t, "", "", "", 229376, 100), false)
	in.Changes = inventory.Diff(parse(262144), parse(229376))
	same(t, judge(t, shipped(t), in).Node.MaintenanceReason, "policy muster.drift: memory 256 → 224 GiB")
	in.Changes = inventory.Diff(parse(131072), parse(229376))
	same(t, judge(t, shipped(t), in).Node.Maintenance, false)
}
