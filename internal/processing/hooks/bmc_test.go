package hooks_test

import (
	"testing"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/jsondoc"
)

const bmcReport = `{"bmc": {"health": "OK"}, "inventory": {
	"cpu": {"architecture": "x86_64", "count": 8}, "memory": {"physical_mb": 4096},
	"disks": [{"name": "Drive 0", "size": 107374182400, "serial": "A", "redfish_path": "/d/0"},
		{"name": "Drive 1", "size": 214748364800, "serial": "B", "rotational": false, "redfish_path": "/d/1"}],
	"interfaces": [{"name": "NIC.1", "mac_address": "52:54:00:00:00:01"}, {"name": "NIC.2", "mac_address": "52:54:00:00:00:02"}]}}`

func newBMCMachine(t *testing.T) *machine {
	m := newMachine(t)
	m.report = decode(t, bmcReport).(jsondoc.Object)
	m.input.FromBMC = true
	return m
}

func TestABMCThatTellsNothingChangesNothing(t *testing.T) {
	for _, told := range []string{`{}`, `{"cpu": {}, "memory": {}, "disks": [], "interfaces": []}`} {
		for _, hints := range []string{"null", `{"size": ">= 100"}`} {
			m := newBMCMachine(t).reports("/inventory", "%s", told).hasPorts(mac1).has("root_device", hints).
				has("cpus", "8").has("memory_mb", "4096").has("local_gb", "99").has("cpu_arch", `"x86_64"`).
				has("capabilities", `"boot_mode:uefi,cpu_vt:true"`).has("accelerators", `[{"type": "GPU"}]`)
			m.settings.KeepPorts = "present"
			out := m.run()
			equal(t, m.input.Node.Properties, out.Node.Properties)
			equal(t, m.input.Ports, out.Ports)
			warns(t, out, "no port was added")
			equal(t, nil, inventory.Legacy(m.input.Report.RawInventory, out.PluginData)["local_gb"])
		}
	}
	equal(t, jsondoc.Object{}, newBMCMachine(t).reports("/inventory", "{}").run().Node.Properties)
}

func TestABMCOnlyAddsPorts(t *testing.T) {
	for _, add := range []string{"all", "active", "pxe"} {
		for _, unknown := range []string{"", "52:54:00:00:00:99"} {
			m := newBMCMachine(t).hasPorts(mac1, mac3).reports("/inventory/boot", `{"pxe_interface": %q}`, unknown)
			m.input.Ports[0].PXEEnabled = false
			m.settings.AddPorts, m.settings.KeepPorts = add, "added"
			equal(t, map[string]bool{mac1: false, mac2: true, mac3: true}, pxeFlags(m.run()))
		}
	}

	m := newBMCMachine(t).hasPorts(mac3).reports("/inventory/boot", `{"pxe_interface": %q}`, mac2)
	equal(t, map[string]bool{mac1: false, mac2: true, mac3: true}, pxeFlags(m.run()))
	m.settings.AddPorts = "pxe"
	equal(t, map[string]bool{mac2: true, mac3: true}, pxeFlags(m.run()))
}

func TestABMCLeavesAMachineInServiceAlone(t *testing.T) {
	m := newBMCMachine(t).hasPorts(mac1).has("cpus", "4")
	m.input.InService = true
	out := m.run()
	equal(t, m.input.Node.Properties, out.Node.Properties)
	equal(t, m.input.Ports, out.Ports)
	equal(t, []any{mac1, mac2}, out.PluginData["macs"])
}

func TestRootDeviceHintsOnABMCsDisks(t *testing.T) {
	for hints, want := range map[string]string{
		`{"serial": "A"}`:          "99",
		`{"rotational": false}`:    "199", // The BMC does not tell what the first drive is.
		`{"name": "/dev/sda"}`:     "7",
		`{"name": "s!= /dev/sda"}`: "7",
		`{"model": "PERC H755"}`:   "7",
	} {
		equalJSON(t, want, newBMCMachine(t).has("local_gb", "7").has("root_device", hints).run().Node.Properties["local_gb"])
	}
	out := newBMCMachine(t).has("root_device", `{"size": ">= 1"}`).has("skip_block_devices", `[{"name": "/dev/sda"}]`).run()
	warns(t, out, "does not settle the root device hints")
	newBMCMachine(t).has("root_device", `{"serail": "A"}`).failsWith("did you mean serial?")

	m := newBMCMachine(t)
	m.input.Previous = &inventory.Inventory{Disks: []inventory.Disk{{Serial: "A"}}}
	equal(t, nil, m.run().Node.Properties["root_device"])
}

func TestWhatABMCFailedToShowIsNotCounted(t *testing.T) {
	const gpu = `[{"vendor_id": "10de", "product_id": "1eb8", "class": "030200"}]`
	m := newBMCMachine(t).reports("/pci_devices", gpu).has("root_device", `{"size": ">= 1"}`)
	m.settings.PCIDeviceAlias = []string{`{"vendor_id": "10de", "product_id": "1eb8", "name": "gpu"}`}
	for _, key := range []string{"cpus", "memory_mb", "local_gb", "capabilities", "accelerators"} {
		if m.run().Node.Properties[key] == nil {
			t.Errorf("a BMC that showed everything gave no %s", key)
		}
	}
	m.reports("/bmc/unread", `[{"list": "processors"}, {"list": "memory"}, {"list": "disks"}, {"list": "pci_devices"}]`)
	equalJSON(t, `{"cpu_arch": "x86_64", "root_device": {"size": ">= 1"}}`, m.run().Node.Properties)

	const fromRamdisk = `[{"type": "GPU", "pci_address": "0000:3b:00.0"}]`
	equalJSON(t, fromRamdisk, newBMCMachine(t).reports("/pci_devices", gpu).has("accelerators", fromRamdisk).run().Node.Properties["accelerators"])
}
