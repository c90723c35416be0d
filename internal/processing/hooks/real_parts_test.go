package hooks_test

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/hardware/fleet"
	"muster/internal/hardware/inventory"
	"muster/internal/platform/jsondoc"
	"muster/internal/testenv/inventorytest"
)

func TestF42SlotsThatShareAName(t *testing.T) {
	for name, c := range map[string]struct{ list, filled, empty string }{
		"dmi-decode": {
			list:   "/dmi/memory/devices",
			filled: `{"Locator": "DIMM 0", "Bank Locator": "P0 CHANNEL %c", "Size": "32 GB", "Serial Number": "Unknown"}`,
			empty:  `{"Locator": "DIMM 0", "Bank Locator": "P0 CHANNEL %c", "Size": "No Module Installed"}`,
		},
		"modules with one serial": {
			list:   "/inventory/memory/modules",
			filled: `{"slot": "DIMM 0", "bank": "P0 CHANNEL %c", "size_mb": 32768, "serial": "1A2B"}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			with := func(channels string) *machine {
				var entries []string
				for _, channel := range "ABCD" {
					if strings.ContainsRune(channels, channel) {
						entries = append(entries, fmt.Sprintf(c.filled, channel))
					} else if c.empty != "" {
						entries = append(entries, fmt.Sprintf(c.empty, channel))
					}
				}
				return newMachine(t).reports("/dmi", `{"memory": {}}`).reports(c.list, "[%s]", strings.Join(entries, ",")).
					reports("/inventory/memory/physical_mb", "%d", 32768*len(channels))
			}
			equal(t, lines("!memory 128 → 96 GiB: module P0 CHANNEL C DIMM 0 removed (32 GiB)"), with("ABCD").changesTo(with("ABD")))
			equal(t, lines("n1 memory: 96 GiB, where 2 of 3 have 128 GiB (P0 CHANNEL C DIMM 0 is empty)"), outliers(with("ABCD"), with("ABD"), with("ABCD")))
		})
	}
}

func TestF43APlaceholderIsNoValue(t *testing.T) {
	board := func(product string, cpus int) *machine {
		return newMachine(t).reports("/inventory/cpu/count", "%d", cpus).
			reports("/inventory/system_vendor", `{"manufacturer": "Supermicro", "product_name": %q}`, product)
	}
	for _, product := range []string{
		"Super Server (To be filled by O.E.M.)", "Super Server", "All Series (All)", "To Be Filled By OEM", "Type1ProductConfigId", "O.E.M.",
	} {
		equal(t, lines(), outliers(board(product, 8), board(product, 8), board(product, 16)))
	}
	const product = "SYS-1029P-WTR (To be filled by O.E.M.)"
	equal(t, lines("n2 logical CPUs: 16, where 2 of 3 have 8"), outliers(board(product, 8), board(product, 8), board(product, 16)))

	filled := func(text string) *machine {
		return newMachine(t).reports("/inventory/cpu/model_name", "%q", text).
			reports("/inventory/system_vendor", `{"product_name": %q, "serial_number": %[1]q, "firmware": {"version": %[1]q}}`, text).
			reports("/dmi", `{"memory": {"devices": [{"Locator": "A1", "Size": "4 GB", "Serial Number": %q}]}}`, text)
	}
	for _, placeholder := range []string{
		"Chassis Serial Number", "123456789", "FFFFFFFF", "Not Present", "undefined", "-*", "$(DEFAULT_STRING)", "A1_SerNum0", "PartNum", "AssetTagNum12", "A1_Manufacturer03", "<BAD INDEX>", "XXXXXX",
	} {
		equal(t, lines(), filled("R1").changesTo(filled(placeholder)))
	}
	for _, value := range []string{"SERIAL-1", "Model 3", "1.0", "F", "X10", "Server S2600WT", "浪潮"} {
		equal(t, 5, len(filled("R1").changesTo(filled(value))))
	}
}

func TestF45GPUsAreFoundByClass(t *testing.T) {
	with := func(devices ...string) *machine {
		var entries []string
		for i, device := range devices {
			ids := strings.Fields(device)
			entries = append(entries, fmt.Sprintf(`{"vendor_id": %q, "product_id": %q, "class": %q, "bus": "0000:%02x:00.0"}`, ids[0], ids[1], ids[2], i+1))
		}
		return newMachine(t).reports("/pci_devices", "[%s]", strings.Join(entries, ","))
	}
	listed := func(m *machine) (found []string) {
		for _, item := range m.run().Node.Properties["accelerators"].([]any) {
			entry := item.(jsondoc.Object)
			found = append(found, fmt.Sprintf("%s %s:%s %s", entry["type"], entry["vendor_id"], entry["device_id"], entry["pci_address"]))
		}
		return found
	}
	const a40, matrox = "10de 2235 030200", "102b 0536 030000"
	equal(t, lines("GPU 10de:2235 0000:01:00.0", "GPU 10de:2235 0000:02:00.0"), listed(with(a40, a40, matrox)))
	equal(t, lines("GPU 1002:740f 0000:01:00.0", "GPU 10de:26b1 0000:02:00.0", "accelerator 1da3:1020 0000:03:00.0"),
		listed(with("1002 740f 038000", "0x10DE 0x26B1 0x030000", "1da3 1020 120000")))
	// Four BMCs' consoles, a GPU's sound function and an NVSwitch.
	equal(t, lines(), listed(with(matrox, "1a03 2000 030000", "19e5 1711 030000", "1002 515e 030000", "10de 1aef 040300", "10de 22a3 068000")))
	equal(t, lines(), outliers(with(a40), with(a40, matrox), with(a40, matrox)))
}

func TestRealMachinesRaiseNoFalseAlarm(t *testing.T) {
	type counts struct{ Disks, NICs, Links, GPUs int }
	want := map[string]counts{
		"dell-r320-lldp-extra-numa":          {Disks: 1, NICs: 4, Links: 4},
		"dell-r650-blank-vendor-null-memory": {Disks: 1, NICs: 7, Links: 1, GPUs: 1},
		"dell-r650-gpu-extra":                {Disks: 1, NICs: 7, Links: 1, GPUs: 1},
		"dell-r6525-nvme-infiniband":         {Disks: 1, NICs: 4, Links: 2},
		"dell-r740-gpu-lldp":                 {Disks: 1, NICs: 4, Links: 2, GPUs: 1},
		"dell-r7615-ironic-format":           {Disks: 1, NICs: 6, Links: 3},
		"hp-bl460c-gen8-extra-hardware-raw":  {NICs: 1},
		"unbranded-19-disks-inventory-only":  {Disks: 19, NICs: 2, Links: 2},
	}
	const noMemory = "memory_mb was left as it is: the report has no memory.physical_mb"
	trueWarnings := map[string][]string{
		"dell-r650-blank-vendor-null-memory": {noMemory},
		"unbranded-19-disks-inventory-only":  {noMemory, "local_gb is 0: the ramdisk chose no root disk; set properties.root_device to choose one"},
	}
	for name, body := range inventorytest.Samples(t) {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.report = decode(t, string(body)).(jsondoc.Object)
			first := m.run()
			report := m.input.Report
			m.input.Node, m.input.Ports, m.input.Previous = first.Node, first.Ports, &report.Inventory
			equal(t, trueWarnings[name], first.Warnings)
			equal(t, first, m.run())
			equal(t, []inventory.Change{}, inventory.Diff(report, report))

			links := fleet.TraceCabling([]fleet.Server{{Facts: fleet.FactsOf(report)}}).Links
			for _, link := range links {
				if link.Problem != "" || link.Port == "" {
					t.Errorf("a false cabling problem: %+v", link)
				}
			}
			gpus, _ := first.Node.Properties["accelerators"].([]any)
			equal(t, want[name], counts{Disks: len(report.Inventory.Volumes()), NICs: len(first.Ports), Links: len(links), GPUs: len(gpus)})
		})
	}
}
