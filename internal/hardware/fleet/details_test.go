package fleet_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/hardware/fleet"
	"muster/internal/hardware/inventory"
)

// detailed is a report of Muster's ramdisk.
func detailed() *inventory.Report {
	r := &inventory.Report{Inventory: inventory.Inventory{
		SystemVendor: inventory.SystemVendor{ProductName: "R1"},
		BMCFirmware:  "7.10",
		Boot:         inventory.Boot{SecureBoot: new(true)},
		TPM:          inventory.TPM{Present: new(true), Version: "2.0"},
		Memory:       inventory.Memory{Modules: []inventory.MemoryModule{{Slot: "A1", SizeMB: 1024, SpeedMTs: 3200}}},
	}}
	r.NUMA.RAM = []inventory.NUMAMemory{{Node: 0, SizeKB: 1 << 20}, {Node: 1, SizeKB: 1 << 20}}
	for i := range 2 {
		nic, drive := fmt.Sprint("0000:1", i, ":00.0"), fmt.Sprint("0000:2", i, ":00.0")
		r.Inventory.Interfaces = append(r.Inventory.Interfaces, inventory.Interface{
			Name: fmt.Sprint("eth", i), MACAddress: fmt.Sprint("52:54:00:00:00:1", i), Vendor: "0x8086", Product: "0x1572", PCIAddress: nic, Firmware: "8.50",
		})
		r.Inventory.Disks = append(r.Inventory.Disks, inventory.Disk{Name: fmt.Sprint("/dev/nvme", i, "n1"), Size: 1e12, Model: "PM983", PCIAddress: drive, Firmware: "A"})
		r.PCIDevices = append(r.PCIDevices,
			inventory.PCIDevice{Class: "020000", Bus: nic, Slot: fmt.Sprint("OCP ", i)},
			inventory.PCIDevice{Class: "010802", Bus: drive, Slot: fmt.Sprint("Bay ", i)},
			inventory.PCIDevice{VendorID: "10de", ProductID: "1eb8", Class: "030200", Slot: fmt.Sprint("Slot ", i)})
	}
	return r
}

func TestOutliersInDetails(t *testing.T) {
	for want, spoil := range map[string]func(*inventory.Report){
		"BMC firmware: 6.00, where 3 of 4 have 7.10":           func(r *inventory.Report) { r.Inventory.BMCFirmware = "6.00" },
		"Secure Boot: off, where 3 of 4 have on":               func(r *inventory.Report) { r.Inventory.Boot.SecureBoot = new(false) },
		"TPM: absent, where 3 of 4 have 2.0":                   func(r *inventory.Report) { r.Inventory.TPM = inventory.TPM{Present: new(false)} },
		"NUMA nodes: 1, where 3 of 4 have 2":                   func(r *inventory.Report) { r.NUMA.RAM = r.NUMA.RAM[:1] },
		"memory speed: 2666 MT/s, where 3 of 4 have 3200 MT/s": func(r *inventory.Report) { r.Inventory.Memory.Modules[0].SpeedMTs = 2666 },

		"firmware of 8086:1572: 7.00 + 8.50, where 3 of 4 have 8.50 (OCP 1)":              func(r *inventory.Report) { r.Inventory.Interfaces[1].Firmware = "7.00" },
		"firmware of PM983: A + B, where 3 of 4 have A (Bay 0)":                           func(r *inventory.Report) { r.Inventory.Disks[0].Firmware = "B" },
		"cards: 1 × GPU 10de:1eb8, where 3 of 4 have 2 × GPU 10de:1eb8 (Slot 1 is empty)": func(r *inventory.Report) { r.PCIDevices = r.PCIDevices[:5] },
		"disks: 1 × 1 TB SSD, where 3 of 4 have 2 × 1 TB SSD (Bay 1 is empty)": func(r *inventory.Report) {
			r.Inventory.Disks = r.Inventory.Disks[:1]
			r.PCIDevices[4] = inventory.PCIDevice{Class: "060400"}
		},
		// Another maker's drive has versions of its own, and an older ramdisk tells none of this.
		"": func(r *inventory.Report) {
			r.Inventory.Disks[0].Model, r.Inventory.Disks[0].Firmware = "CD8", "0104"
			r.Inventory.Interfaces[0].Firmware, r.Inventory.Interfaces[1].Firmware = "", ""
			r.Inventory.BMCFirmware, r.Inventory.Boot, r.Inventory.TPM, r.Inventory.Memory = "", inventory.Boot{}, inventory.TPM{}, inventory.Memory{}
			r.NUMA = inventory.NUMATopology{}
		},
	} {
		reports := []*inventory.Report{detailed(), detailed(), detailed(), detailed()}
		spoil(reports[3])
		servers := make([]fleet.Server, len(reports))
		for i, report := range reports {
			servers[i].UUID = fmt.Sprint(i)
			stored, _ := json.Marshal(fleet.FactsOf(report))
			if err := json.Unmarshal(stored, &servers[i].Facts); err != nil {
				t.Fatal(err)
			}
		}
		got := ""
		for _, outlier := range fleet.FindOutliers(servers).Outliers {
			for _, d := range outlier.Differences {
				got += d.Summary
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}
