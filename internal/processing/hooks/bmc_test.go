package hooks_test

import (
	"fmt"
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

func TestPartsOfABMCAreComparedUnlessUnread(t *testing.T) {
	const part = `{"slot": "S%d", "serial": "X%[1]d", "size_mb": 2048, "model": "H100", "redfish_path": "/p/%[1]d"}`
	whole := func() *machine {
		parts := fmt.Sprintf("["+part, 0) + fmt.Sprintf(","+part+"]", 1)
		return newBMCMachine(t).reports("/inventory/gpus", "%s", parts).reports("/inventory/memory/modules", "%s", parts).
			reports("/inventory/disks/1/serial", "null").reports("/inventory/interfaces/1/redfish_path", `"/n/1"`).
			reports("/inventory/interfaces/1/has_carrier", "true")
	}
	half := func() *machine {
		m := whole().reports("/inventory/memory/physical_mb", "2048").reports("/inventory/cpu/count", "4")
		for _, list := range []string{"gpus", "memory/modules", "disks", "interfaces"} {
			jsondoc.ParsePointer("/inventory/" + list + "/1").Remove(m.report)
		}
		return m
	}
	equal(t, lines("!logical CPUs 8 → 4", "!memory 4 → 2 GiB: module S1 removed (2 GiB)", "!disk /d/1 removed (215 GB)",
		"!NIC "+mac2+" removed (NIC.2)", "!GPU S1 removed (H100)"), whole().changesTo(half()))
	equal(t, lines(
		"n0 logical CPUs: 4, where 2 of 3 have 8",
		"n0 memory: 2 GiB, where 2 of 3 have 4 GiB (S1 is empty)",
		"n0 disks: 1 × 107 GB, where 2 of 3 have 1 × 107 GB + 1 × 215 GB",
		"n0 NICs: 1, where 2 of 3 have 2",
		"n0 GPUs: 1 × H100, where 2 of 3 have 2 × H100"), outliers(half(), whole(), whole()))
	equal(t, lines("GPU S1 replaced: serial X1 → Y"), whole().changesTo(whole().reports("/inventory/gpus/1/serial", `"Y"`)))
	equal(t, lines(), cables(whole()))

	for _, unknown := range []*machine{
		newBMCMachine(t).reports("/inventory", "{}"),
		half().reports("/bmc/unread", `[{"list": "processors", "path": "/c/1"}, {"list": "memory", "path": "/p/1"}, {"list": "gpus", "path": "/p/1"},
			{"list": "disks", "path": "/d/1"}, {"list": "interfaces", "whole": true}]`),
	} {
		equal(t, lines(), whole().changesTo(unknown))
		equal(t, lines(), unknown.changesTo(whole()))
		equal(t, lines(), outliers(unknown, whole(), whole()))
	}
}

func TestWhatARamdiskFailedToReadChangesNothing(t *testing.T) {
	const unread = `[{"list": "disks", "whole": true, "reason": "it hung"}, {"list": "pci_devices", "whole": true, "reason": "it hung"}]`
	for _, hints := range []string{`{}`, `{"serial": "A"}`} {
		m := newMachine(t).disks().reports("/root_disk", "null").reports("/pci_devices", "[]").reports("/unread", unread)
		out := m.has("root_device", hints).has("local_gb", "99").has("accelerators", `[{"type": "GPU"}]`).run()
		equalJSON(t, `[99, [{"type": "GPU"}]]`, []any{out.Node.Properties["local_gb"], out.Node.Properties["accelerators"]})
		warns(t, out, "some disks could not be read")
	}
}
