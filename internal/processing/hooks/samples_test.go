package hooks_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2/openstack/baremetalintrospection/v1/introspection"

	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
	"muster/internal/processing/hooks"
	"muster/internal/testenv/inventorytest"
)

func TestRealMachinesAgreeWithUpstream(t *testing.T) {
	published := inventorytest.Published(t)
	for name, body := range inventorytest.Samples(t) {
		t.Run(name, func(t *testing.T) {
			report, err := inventory.Parse(body)
			if err != nil {
				t.Fatal(err)
			}
			theirs, settings := published[name], allHooks()
			if macs, _ := theirs["macs"].([]any); len(macs) == 1 {
				settings.AddPorts = "pxe" // as those sites had it
			}
			if name == "dell-r650-blank-vendor-null-memory" { // that run had no LLDP hook
				settings.Hooks = slices.DeleteFunc(hooks.Names(), func(hook string) bool { return hook == "parse-lldp" })
			}
			out, err := newPipeline(t, settings).Run(hooks.Input{Report: report, Node: node.Node{UUID: "n1"}})
			if err != nil {
				t.Fatal(err)
			}
			legacy := inventory.Legacy(report.RawInventory, out.PluginData)
			equal(t, report.Inventory.CPU.Count, readAsGophercloud(t, legacy).CPUs)

			switch {
			case theirs["valid_interfaces"] != nil:
				compareWithIronic(t, theirs, out.PluginData)
			case theirs["all_interfaces"] != nil:
				compareWithInspector(t, theirs, legacy, out.Node)
			case theirs["data"] != nil:
				equal(t, "I31", at(legacy, "/extra/firmware/bios/version"))
			default:
				equal(t, 2, len(out.Ports))
			}
		})
	}
}

func readAsGophercloud(t *testing.T, legacy jsondoc.Object) (data introspection.Data) {
	written, err := json.Marshal(legacy)
	if err == nil {
		err = json.Unmarshal(written, &data)
	}
	if err != nil {
		t.Fatalf("gophercloud cannot read the legacy document: %v", err)
	}
	return data
}

func compareWithIronic(t *testing.T, theirs, ours jsondoc.Object) {
	for _, entry := range theirs["valid_interfaces"].(jsondoc.Object) {
		entry.(jsondoc.Object)["is_added"] = true // specified, but Ironic never wrote it
	}
	for _, key := range []string{"all_interfaces", "valid_interfaces", "macs", "root_disk"} {
		equal(t, theirs[key], ours[key])
	}
}

func compareWithInspector(t *testing.T, theirs, ours jsondoc.Object, n node.Node) {
	for _, key := range []string{"local_gb", "memory_mb", "cpus", "cpu_arch"} {
		equal(t, theirs[key], ours[key])
		equal(t, theirs[key], n.Properties[key])
	}
	slices.SortFunc(theirs["macs"].([]any), func(a, b any) int { return strings.Compare(a.(string), b.(string)) })
	// Unlike ironic-inspector, we mask secrets, and values whose key has the word password.
	for _, key := range []string{"snmp-community-string", "bad-password-threshold"} {
		if lan, _ := at(theirs, "/extra/ipmi/lan").(jsondoc.Object); lan[key] != nil {
			lan[key] = secret.Masked
		}
	}
	if kernel, ok := at(theirs, "/extra/system/kernel").(jsondoc.Object); ok {
		kernel["cmdline"] = strings.ReplaceAll(kernel["cmdline"].(string), `rootpwd="REPLACED"`, "rootpwd=******")
	}
	for _, key := range []string{"macs", "ipmi_address", "ipmi_v6address", "boot_interface", "root_disk", "all_interfaces", "interfaces", "extra"} {
		t.Run(key, func(t *testing.T) { equal(t, theirs[key], ours[key]) })
	}
}

// BenchmarkLargestSample measures one report from its bytes to the hooks' output.
func BenchmarkLargestSample(b *testing.B) {
	body, pipeline := inventorytest.Samples(b)["dell-r650-gpu-extra"], newPipeline(b, allHooks())
	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	for b.Loop() {
		report, err := inventory.Parse(body)
		if err == nil {
			_, err = pipeline.Run(hooks.Input{Report: report})
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
