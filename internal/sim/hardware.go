package sim

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"muster/internal/agent"
	"muster/internal/hardware/inventory"
)

// The numbers of the servers that have a deliberate fault, for an inspection to find.
const (
	losesDisk   = 2 // from its second boot on, with Options.LoseDisk
	lessMemory  = 3
	wornDisk    = 4
	olderBIOS   = 5
	sharesPort  = 6 // its eno2 sees the switch port of the server before it
	badSector   = 7 // which only the disk test finds
	failedPSU   = 8 // which only its BMC shows
	lacksDisk   = 9
	slowDisk    = 10 // which only the disk test finds
	noNeighbour = 11 // its eno2 has a link but hears no LLDP
	narrowLink  = 12
)

// Hardware is what a server reports, by its ramdisk and by its BMC.
type Hardware struct {
	inventory.Inventory
	PCIDevices []inventory.PCIDevice
	Defects    Defects

	// Only the BMC shows the rest.
	SecureBoot bool
	// Unhealthy has "Warning" or "Critical" for each part that is not well, by the ID of its resource:
	// a disk's serial, a NIC's name, CPU1, DIMM1, GPU1, PSU1, Fan1 and so on.
	Unhealthy map[string]string
}

// Report is the body that the ramdisk would post now. It is the same each time for the same hardware.
func (s *Server) Report() []byte {
	body, _ := json.Marshal(s.report()) // It holds only text, numbers and lists.
	return body
}

func (s *Server) report() agent.Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.hardware.Inventory
	// EditHardware may change these lists while the report is sent.
	found.Disks = slices.Clone(found.Disks)
	found.Interfaces = slices.Clone(found.Interfaces)
	report := agent.NewReport("simulated", found, s.hardware.PCIDevices)
	report.Health = s.hardware.readings()
	report.CanTest = true
	report.Logs = agent.Archive(map[string][]byte{
		"journal": fmt.Appendf(nil, "%s is a simulated server.\nCollected %d disks and %d NICs.\n",
			s.name, len(s.hardware.Disks), len(s.hardware.Interfaces)),
	})
	if s.ramdiskError != "" {
		report.Fail(s.ramdiskError)
	}
	return report
}

// hardwareOf is a server of a model, without a fault.
func hardwareOf(m *model, number int, at place) Hardware {
	// The kernel keeps a 64th of the memory for itself, and a little more that differs on every machine.
	const pageSize = 4096
	usableBytes := (m.memoryGB<<30)/64*63 - int64(number)*pageSize
	h := Hardware{Inventory: inventory.Inventory{
		Hostname:   serverName(number),
		BMCAddress: fmt.Sprintf("198.19.%d.%d", number/250, number%250+1),
		Boot:       inventory.Boot{CurrentBootMode: "uefi", PXEInterface: macAddress(number, 0)},
		CPU:        m.cpu,
		Memory:     inventory.Memory{PhysicalMB: m.memoryGB * 1024, Total: usableBytes},
		SystemVendor: inventory.SystemVendor{
			Manufacturer: vendor,
			ProductName:  m.product,
			SerialNumber: fmt.Sprintf("SIM%05d", number),
			Firmware:     m.bios,
		},
		Interfaces: buildNICs(m, number, at),
		Disks:      buildDisks(m, number),
	}, PCIDevices: buildPCI(m)}
	h.CPU.Flags = slices.Clone(h.CPU.Flags)
	return h
}

func buildHardware(number int) Hardware {
	at := place{rack: (number-1)/len(rack) + 1, position: (number-1)%len(rack) + 1}
	m := *rack[at.position-1]
	if number == lessMemory {
		m.memoryGB -= 32
	}
	h := hardwareOf(&m, number, at)
	switch number {
	case olderBIOS:
		h.SystemVendor.Firmware = oldBIOS
	case sharesPort:
		h.Interfaces[1].LLDP = lldpFrame(place{rack: at.rack, position: at.position - 1}, 1)
	case failedPSU:
		h.Unhealthy = map[string]string{"PSU2": "Critical"}
	case lacksDisk:
		removeLastDisk(&h)
	case noNeighbour:
		h.Interfaces[1].LLDP = nil
	case wornDisk:
		h.Defects.WornDisk = h.Disks[2].Serial
	case badSector:
		h.Defects.BadDisk = h.Disks[3].Serial
	case slowDisk:
		h.Defects.SlowDisk = h.Disks[5].Serial
	case narrowLink:
		h.Defects.NarrowLink = h.PCIDevices[len(h.PCIDevices)-1].Bus
	}
	return h
}

func removeLastDisk(h *Hardware) { h.Disks = h.Disks[:max(len(h.Disks)-1, 0)] }

// macAddress is locally administered, so it is no real card's.
func macAddress(number, nic int) string {
	return fmt.Sprintf("52:54:5e:%02x:%02x:%02x", number>>8, number&0xff, nic+1)
}

func buildNICs(m *model, number int, at place) []inventory.Interface {
	nics := slices.Clone(m.nics)
	for i := range nics {
		nics[i].MACAddress = macAddress(number, i)
		if nics[i].HasCarrier {
			nics[i].LLDP = lldpFrame(at, i)
		}
	}
	nics[0].IPv4Address = fmt.Sprintf("198.18.%d.%d", number/250, number%250+1)
	return nics
}

// lldpFrame is the LLDP frame that a NIC hears.
func lldpFrame(at place, nic int) []inventory.TLV {
	text := func(format string, args ...any) string { return hex.EncodeToString(fmt.Appendf(nil, format, args...)) }
	return []inventory.TLV{
		{Type: 1, Value: fmt.Sprintf("04"+"52545f%04x%02x", at.rack, nic+1)}, // chassis ID, a MAC
		{Type: 2, Value: "05" + text("Ethernet1/%d", at.position)},           // port ID, an interface name
		{Type: 3, Value: "0078"}, // time to live
		{Type: 5, Value: text("%s", at.switchOf(nic))},
		{Type: 6, Value: text("Simulated switch")},
		{Type: 127, Value: fmt.Sprintf("0080c201"+"%04x", 100*(nic+1))}, // untagged VLAN
		{Type: 127, Value: "00120f04" + "2400"},                         // largest frame, 9216
		{Type: 0, Value: ""},
	}
}

func buildDisks(m *model, number int) []inventory.Disk {
	disks := slices.Clone(m.disks)
	scsi := 0
	for i := range disks {
		d := &disks[i]
		d.Serial = fmt.Sprintf("SIM%05dD%d", number, i+1)
		d.LogicalSectors = 512
		d.PhysicalSectors = 4096
		if d.Transport == "nvme" {
			d.Name = fmt.Sprintf("/dev/nvme%dn1", i-scsi)
			d.WWN = fmt.Sprintf("eui.02005e%06x%04x", number, i+1)
			continue
		}
		d.Name = fmt.Sprintf("/dev/sd%c", 'a'+scsi)
		d.WWN = fmt.Sprintf("0x502005e%05x%04x", number, i+1)
		d.HCTL = fmt.Sprintf("0:0:%d:0", scsi)
		scsi++
	}
	return disks
}

func buildPCI(m *model) []inventory.PCIDevice {
	devices := []inventory.PCIDevice{{VendorID: "1a03", ProductID: "2000", Class: "030000", Revision: "41", Bus: "0000:03:00.0", NUMANodeID: "0"}}
	for _, nic := range m.nics {
		devices = append(devices, inventory.PCIDevice{
			VendorID:   strings.TrimPrefix(nic.Vendor, "0x"),
			ProductID:  strings.TrimPrefix(nic.Product, "0x"),
			Class:      "020000",
			Revision:   "02",
			Bus:        nic.PCIAddress,
			NUMANodeID: "0",
		})
	}
	for i := range m.gpus { // NVIDIA A100
		devices = append(devices, inventory.PCIDevice{
			VendorID:   "10de",
			ProductID:  "20b5",
			Class:      "030200",
			Revision:   "a1",
			Bus:        fmt.Sprintf("0000:%x:00.0", 0x81+0x20*i),
			NUMANodeID: "1",
		})
	}
	return devices
}
