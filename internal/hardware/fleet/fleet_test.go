package fleet_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/hardware/fleet"
	"muster/internal/hardware/inventory"
)

// machine is a report, before it is sent.
type machine struct {
	Inventory inventory.Inventory   `json:"inventory"`
	PCI       []inventory.PCIDevice `json:"pci_devices"`
}

// newMachine returns one of three models, which differs from its like in all that should not matter.
func newMachine(n int) *machine {
	model, random := n%3, rand.New(rand.NewPCG(uint64(n), 0))
	m := &machine{PCI: []inventory.PCIDevice{{VendorID: "10de", ProductID: "1eb8", Class: "030200"}, {VendorID: "8086", ProductID: fmt.Sprint(n), Class: "088000"}}}
	m.Inventory = inventory.Inventory{
		Hostname: fmt.Sprint("host", n),
		SystemVendor: inventory.SystemVendor{
			Manufacturer: "Acme", ProductName: fmt.Sprintf("R%d (SKU=%d)", model, n), SerialNumber: fmt.Sprint("S", n), Firmware: inventory.Firmware{Version: "2.4"},
		},
		CPU:    inventory.CPU{ModelName: "Xeon", Count: 32 << model, Frequency: fmt.Sprint(800 + n)},
		Memory: inventory.Memory{PhysicalMB: 65536 << model, Total: 6e10 + random.Int64N(1e8)},
	}
	for i := range 2 {
		m.Inventory.Disks = append(m.Inventory.Disks, inventory.Disk{
			Name: fmt.Sprint("/dev/sd", random.IntN(26)), Serial: fmt.Sprint("D", n, "-", i), Model: fmt.Sprint("maker", random.IntN(2)), Size: 480e9 + random.Int64N(1e8),
		})
		m.Inventory.Interfaces = append(m.Inventory.Interfaces, inventory.Interface{
			Name: fmt.Sprint("eno", i+1), MACAddress: fmt.Sprintf("52:54:00:%02x:%02x:%02x", n/256, n%256, i),
		})
	}
	return m
}

func (m *machine) plug(nic, switchNumber int, port string) *machine {
	m.Inventory.Interfaces[nic].HasCarrier = true
	m.Inventory.Interfaces[nic].LLDP = []inventory.TLV{
		{Type: 1, Value: fmt.Sprintf("0402005e0000%02x", switchNumber)}, {Type: 2, Value: "05" + hex.EncodeToString([]byte(port))},
		{Type: 5, Value: hex.EncodeToString([]byte("switch"))}, {Type: 127, Value: "0080c2010064"}, {Type: 127, Value: "0080c20300c800"},
	}
	return m
}

func serversOf(t *testing.T, machines []*machine) (servers []fleet.Server) {
	for n, m := range machines {
		body, _ := json.Marshal(m)
		report, err := inventory.Parse(body)
		if err != nil {
			t.Fatal(err)
		}
		servers = append(servers, fleet.Server{UUID: fmt.Sprint(n), Label: fmt.Sprintf("n%03d", n), Facts: fleet.FactsOf(report)})
	}
	return servers
}

func oddities(result fleet.Outliers) map[string]string {
	found := map[string]string{}
	for _, outlier := range result.Outliers {
		for _, d := range outlier.Differences {
			found[outlier.Node] += d.Summary
		}
	}
	return found
}

func equal(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestFiveOddServersAmong150(t *testing.T) {
	var m []*machine
	for n := range 150 {
		m = append(m, newMachine(n))
	}
	m[7].Inventory.Memory.PhysicalMB -= 16384
	m[30].Inventory.Disks = m[30].Inventory.Disks[:1]
	m[62].Inventory.SystemVendor.Firmware.Version = "2.1"
	m[99].Inventory.Interfaces = m[99].Inventory.Interfaces[:1]
	m[149].PCI = m[149].PCI[1:]

	// These only look odd.
	m[1].Inventory.Memory.PhysicalMB = 0
	m[3].Inventory.SystemVendor = inventory.SystemVendor{}
	m[4].PCI = nil
	m[5].Inventory.Disks = append(m[5].Inventory.Disks, m[5].Inventory.Disks[0], inventory.Disk{Name: "/dev/md0", Size: 1e12})
	m[6].Inventory.Interfaces = append(m[6].Inventory.Interfaces, inventory.Interface{Name: "eno1.5", MACAddress: m[6].Inventory.Interfaces[0].MACAddress})

	result := fleet.FindOutliers(serversOf(t, m))
	equal(t, map[string]string{
		"n007": "memory: 112 GiB, where 48 of 49 have 128 GiB",
		"n030": "disks: 1 × 480 GB SSD, where 48 of 49 have 2 × 480 GB SSD",
		"n062": "BIOS: 2.1, where 49 of 50 have 2.4",
		"n099": "NICs: 1, where 48 of 49 have 2",
		"n149": "cards: none, where 49 of 50 have 1 × GPU 10de:1eb8",
	}, oddities(result))
	equal(t, [2]int{150, 149}, [2]int{result.Nodes, result.Compared})
}

func TestWithoutAMajorityNobodyIsOdd(t *testing.T) {
	m := []*machine{newMachine(0), newMachine(3), newMachine(6), newMachine(9), newMachine(1), newMachine(4)}
	m[0].Inventory.CPU.Count, m[1].Inventory.CPU.Count, m[4].Inventory.CPU.Count = 8, 8, 8
	equal(t, fleet.Outliers{Outliers: []fleet.Outlier{}, Nodes: 6, Compared: 4}, fleet.FindOutliers(serversOf(t, m)))
}

func TestCabling(t *testing.T) {
	m := []*machine{newMachine(0).plug(0, 1, "E1"), newMachine(1).plug(0, 2, "E1"), newMachine(2).plug(1, 1, "E1"), newMachine(3)}
	m[3].Inventory.Interfaces[1].HasCarrier = true
	vlan := m[1].Inventory.Interfaces[0]
	vlan.Name = "eno1.200"
	m[1].Inventory.Interfaces = append(m[1].Inventory.Interfaces, vlan)

	links := fleet.TraceCabling(serversOf(t, m)).Links
	var rows []string
	for _, c := range links {
		rows = append(rows, fmt.Sprintf("%s %s %s: %s", c.Node, c.NIC, c.Problem, c.Summary))
	}
	equal(t, []string{
		"n000 eno1 port_claimed_twice: port also claimed by n002 eno2",
		"n001 eno1 : ",
		"n002 eno2 port_claimed_twice: port also claimed by n000 eno1",
		"n003 eno2 no_neighbour: link but no LLDP neighbour",
	}, rows)
	equal(t, fleet.Link{NIC: "eno1", MAC: "52:54:00:00:01:00", Switch: "switch", SwitchID: "02:00:5e:00:00:02", Port: "E1", VLAN: 100, VLANs: []int{200}}, links[1].Link)
}

func TestManyClaimantsAreCounted(t *testing.T) {
	var m []*machine
	for n := range 10 {
		m = append(m, newMachine(n).plug(0, 1, "uplink"))
	}
	equal(t, "port also claimed by n001 eno1, n002 eno1, n003 eno1 and 6 more", fleet.TraceCabling(serversOf(t, m)).Links[0].Summary)
}

func TestModulesOfAnotherSizeAreOddEvenIfTheSumIsRight(t *testing.T) {
	m := []*machine{newMachine(0), newMachine(3), newMachine(6)}
	for _, each := range m {
		each.Inventory.Memory.Modules = []inventory.MemoryModule{{Slot: "A1", SizeMB: 32768}, {Slot: "B1", SizeMB: 32768}}
	}
	m[1].Inventory.Memory.Modules = []inventory.MemoryModule{{Slot: "A1", SizeMB: 65536}}
	equal(t, map[string]string{"n001": "memory modules: 1 × 64 GiB, where 2 of 3 have 2 × 32 GiB (A1 has 64 GiB, B1 is empty)"},
		oddities(fleet.FindOutliers(serversOf(t, m))))
}

func TestFactsOfTheFirstReleaseAreComparedWhereTheyMeanTheSame(t *testing.T) {
	const stored = `{"model": "Acme R0", "aspects": {"cpu_count": "32", "disks": "2 × 480 GB SSD", "nics": "%d",
		"cards": "1 × GPU 102b:0536 + 1 × GPU 10de:1eb8"}}`
	m := newMachine(0)
	m.PCI = append(m.PCI, inventory.PCIDevice{VendorID: "102b", ProductID: "0536", Class: "030000"})
	m.Inventory.Interfaces = append(m.Inventory.Interfaces, inventory.Interface{Name: "usb0", MACAddress: "3a:68:dd:00:00:01", Driver: "cdc_ether"})
	m.Inventory.Disks = m.Inventory.Disks[:1]
	servers := serversOf(t, []*machine{m})
	for i, nics := range []int{3, 3, 3, 1} {
		old := fleet.Server{UUID: fmt.Sprint("old", i), Label: fmt.Sprint("old", i)}
		if err := json.Unmarshal(fmt.Appendf(nil, stored, nics), &old.Facts); err != nil {
			t.Fatal(err)
		}
		servers = append(servers, old)
	}
	equal(t, map[string]string{
		"n000": "disks: 1 × 480 GB SSD, where 4 of 5 have 2 × 480 GB SSD",
		"old3": "NICs: 1, where 3 of 4 have 3",
	}, oddities(fleet.FindOutliers(servers)))
}
