//go:build linux

package hardware

import (
	"path/filepath"
	"strconv"
	"strings"

	"muster/internal/agent/hardware/smbios"
	"muster/internal/hardware/inventory"
)

// pciFunction is one entry of the PCI bus.
type pciFunction struct {
	inventory.PCIDevice
	dir     tree
	parent  *pciFunction // the bridge above it; nil on a root bus
	slot    smbios.Slot
	pciPort // zero unless it is a bridge
}

func (t tree) pciDevices() []inventory.PCIDevice {
	var devices []inventory.PCIDevice
	for _, f := range t.pciFunctions() {
		devices = append(devices, f.PCIDevice)
	}
	return devices
}

// pciFunctions lists the bus in the order of the addresses.
func (t tree) pciFunctions() []*pciFunction {
	var functions []*pciFunction
	byAddress := map[string]*pciFunction{}
	for _, dir := range t.children("sys/bus/pci/devices") {
		id := func(name string) string { return strings.TrimPrefix(dir.text(name), "0x") }
		f := &pciFunction{dir: dir, PCIDevice: inventory.PCIDevice{
			VendorID:   id("vendor"),
			ProductID:  id("device"),
			Class:      id("class"),
			Revision:   id("revision"),
			Bus:        dir.name(),
			NUMANodeID: dir.text("numa_node"),
		}}
		if f.isBridge() {
			f.pciPort = readPort(dir)
		}
		functions = append(functions, f)
		byAddress[f.Bus] = f
	}
	for _, f := range functions {
		f.parent = byAddress[filepath.Base(filepath.Dir(string(f.dir.follow("."))))]
	}
	slots := t.pciSlots()
	for _, f := range functions {
		f.slot = slots.of(f)
		f.Slot = f.slot.Name
		if f.hasLink() {
			f.Link = readLink(f.dir)
		}
	}
	return functions
}

func (f *pciFunction) isBridge() bool { return f.HasClass("0604") }

// hasLink reports whether the function is at the lower end of a PCIe link. A virtual function has none of its own.
func (f *pciFunction) hasLink() bool {
	return f.parent != nil && f.parent.leadsToLink && !f.dir.has("physfn")
}

func readLink(device tree) inventory.PCILink {
	width := func(name string) int {
		const widest = 32 // An unknown width shows as 0, 63 or 255.
		if lanes := device.number(name); lanes > 0 && lanes <= widest {
			return int(lanes)
		}
		return 0
	}
	speed := func(name string) float64 {
		number, _, _ := strings.Cut(device.text(name), " ") // as in "8.0 GT/s PCIe" or "Unknown"
		gigatransfers, _ := strconv.ParseFloat(number, 64)
		return gigatransfers
	}
	link := inventory.PCILink{Width: width("current_link_width"), MaxWidth: width("max_link_width"), MaxSpeedGTs: speed("max_link_speed")}
	if link.Width > 0 { // A link that is down shows the lowest speed.
		link.SpeedGTs = speed("current_link_speed")
	}
	return link
}
