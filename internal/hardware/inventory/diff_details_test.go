package inventory_test

import (
	"slices"
	"testing"

	"muster/internal/hardware/inventory"
)

// details are what Muster's ramdisk adds to the report of an older one, or of ironic-python-agent.
var details = []string{
	`/numa_topology={"ram": [{"numa_node": 0, "size_kb": 1048576}, {"numa_node": 1, "size_kb": 1048576}]}`,
	`/inventory/bmc_firmware_version="7.10"`,
	`/inventory/boot/secure_boot=true`,
	`/inventory/tpm={"present": true, "version": "2.0"}`,
	`/inventory/memory/modules=[{"slot": "A1", "size_mb": 229376, "speed_mts": 3200, "serial": "M1"}, {"slot": "A2", "size_mb": 32768, "speed_mts": 3200, "serial": "M2"}]`,
	`/inventory/disks/0/firmware_version="EDA5402Q"`,
	`/inventory/disks/0/pci_address="0000:02:00.0"`,
	`/inventory/interfaces/0/speed_mbps=10000`,
	`/inventory/interfaces/0/duplex="full"`,
	`/inventory/interfaces/0/firmware_version="8.50"`,
	`/inventory/interfaces/0/optics={"form": "SFP", "part_number": "SR-10", "serial": "T1"}`,
	`/inventory/interfaces/1/pci_address="0000:01:00.1"`,
	`/pci_devices/0/slot="OCP"`, `/pci_devices/1/slot="OCP"`, `/pci_devices/2/slot="Bay 4"`,
	`/pci_devices/3/slot="Slot 3"`, `/pci_devices/3/link={"width": 16, "speed_gts": 8}`,
	`/pci_devices/4/slot="Slot 3"`, `/pci_devices/4/link={"width": 16, "speed_gts": 8}`,
}

func TestDetailsThatOneReportLacksAreNoChange(t *testing.T) {
	detailed := edited(t, details...)
	if len(detailed.Warnings) > 0 {
		t.Fatal(detailed.Warnings)
	}
	// ironic-python-agent gives the most that a NIC could do as its speed.
	plain := edited(t, "/inventory/interfaces/0/speed_mbps=25000")
	if got := summaries(inventory.Diff(plain, detailed)) + summaries(inventory.Diff(detailed, plain)); got != "" {
		t.Error(got)
	}
}

func TestChangesInDetails(t *testing.T) {
	const nic = "/inventory/interfaces/0"
	for want, edits := range map[string][]string{
		"":                         {"/pci_devices/3/link/speed_gts=2.5", nic + "/optics", `/pci_devices/3/slot="PCIe 3"`},
		"BMC firmware 7.10 → 7.20": {`/inventory/bmc_firmware_version="7.20"`},
		"Secure Boot on → off":     {"/inventory/boot/secure_boot=false"},
		"TPM 2.0 → absent":         {`/inventory/tpm={"present": false}`},
		"NUMA nodes 2 → 1":         {"/numa_topology/ram/1"},

		"memory speed 3200 MT/s → 2666 MT/s":              {"/inventory/memory/modules/1/speed_mts=2666"},
		"memory module A2 replaced: serial M2 → M3":       {`/inventory/memory/modules/1/serial="M3"`},
		"firmware of disk S4EV1 EDA5402Q → EDA5702Q":      {`/inventory/disks/0/firmware_version="EDA5702Q"`},
		"firmware of NIC eno1 8.50 → 9.20 [OCP]":          {nic + `/firmware_version="9.20"`},
		"speed of eno1 10 Gb/s → 100 Mb/s":                {nic + "/speed_mbps=100"},
		"duplex of eno1 full → half":                      {nic + `/duplex="half"`},
		"transceiver of eno1 SFP SR-10 T1 → SFP SR-10 T2": {nic + `/optics/serial="T2"`},
		"link of GPU 0000:3b:00.0 x16 → x8 [Slot 3]":      {"/pci_devices/3/link/width=8", "/pci_devices/4/link/width=8"},
		"!GPU 0000:3b:00.0 removed (10de:1eb8) [Slot 3]":  {"/pci_devices/4", "/pci_devices/3"},
		"!disk S4EV1 removed (PM983, 1.92 TB) [Bay 4]":    {"/inventory/disks/0", "/pci_devices/2"},
		"!NIC 52:54:00:00:00:02 removed (eno2) [OCP]":     {"/inventory/interfaces/1", "/pci_devices/1"},
	} {
		if got := summaries(inventory.Diff(edited(t, details...), edited(t, slices.Concat(details, edits)...))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheSlotOfALostCardIsNamedAfterTheBusesAreRenumbered(t *testing.T) {
	gpu := func(bus, slot string) inventory.PCIDevice {
		return inventory.PCIDevice{VendorID: "10de", ProductID: "1eb8", Class: "030200", Bus: bus, Slot: slot}
	}
	before := &inventory.Report{PCIDevices: []inventory.PCIDevice{gpu("0000:01:00.0", "Slot 1"), gpu("0000:02:00.0", "Slot 2")}}
	after := &inventory.Report{PCIDevices: []inventory.PCIDevice{gpu("0000:01:00.0", "Slot 2")}}
	if got := summaries(inventory.Diff(before, after)); got != "!GPU 0000:01:00.0 removed (10de:1eb8) [Slot 1]" {
		t.Error(got)
	}
}

func TestMalformedDetailsAreSkipped(t *testing.T) {
	report := edited(t, `/inventory/boot/secure_boot="perhaps"`, `/inventory/tpm={"present": "true"}`, `/pci_devices/0/link={"speed_gts": "NaN", "max_speed_gts": "2.5"}`)
	link := report.PCIDevices[0].Link
	if report.SecureBoot() != "" || !*report.Inventory.TPM.Present || link != (inventory.PCILink{MaxSpeedGTs: 2.5}) || len(report.Warnings) != 2 {
		t.Errorf("%+v and %+v, with the warnings %q", report.Inventory.Boot, link, report.Warnings)
	}
}
