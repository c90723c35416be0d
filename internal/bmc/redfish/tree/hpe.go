package tree

import (
	"cmp"
	"fmt"

	"muster/internal/hardware/inventory"
)

// hpeSystem is what iLO adds to a system. Its links lead to what old versions show nowhere else.
type hpeSystem struct {
	PostState               text
	DeviceDiscoveryComplete struct{ DeviceDiscovery text }
	AggregateHealthStatus   struct {
		AggregateServerHealth                                   text
		BiosOrHardwareHealth, Fans, Memory, Network             resource
		PowerSupplies, Processors, SmartStorageBattery, Storage resource
		Temperatures                                            resource
	}
	Links struct {
		SmartStorage                link
		NetworkAdapters, PCIDevices group
	}
}

// hpe returns the additions under either of the company's names.
func (s computerSystem) hpe() hpeSystem {
	if s.Oem.Hp.PostState != "" || s.Oem.Hp.Links.SmartStorage.told() {
		return s.Oem.Hp
	}
	return s.Oem.Hpe
}

// checkHPE notes iLO's summary of health, and whether it is still finding the server's devices.
func (w *walk) checkHPE(system computerSystem) {
	hpe := system.hpe()
	summary := hpe.AggregateHealthStatus
	for name, subsystem := range map[string]resource{
		"BiosOrHardwareHealth": summary.BiosOrHardwareHealth,
		"Fans":                 summary.Fans,
		"Memory":               summary.Memory,
		"Network":              summary.Network,
		"PowerSupplies":        summary.PowerSupplies,
		"Processors":           summary.Processors,
		"SmartStorageBattery":  summary.SmartStorageBattery,
		"Storage":              summary.Storage,
		"Temperatures":         summary.Temperatures,
	} {
		subsystem.path = system.path + "#/Oem/Hpe/AggregateHealthStatus/" + name
		w.checkHealth("subsystem", subsystem, name)
	}

	discovery := hpe.DeviceDiscoveryComplete.DeviceDiscovery
	isDiscovering := discovery != "" && discovery != "vMainDeviceDiscoveryComplete"
	if isDiscovering || hpe.PostState == "InPost" || hpe.PostState == "InPostDiscoveryStart" || hpe.PostState == "Reset" {
		devices := leadingTo(inventory.ListDisks, inventory.ListInterfaces, inventory.ListGPUs, inventory.ListPCIDevices)
		w.noteUnread(devices, system.path, "iLO has not finished finding the server's devices; it does that during POST")
	}
}

type smartStorage struct {
	resource
	Links struct{ ArrayControllers, HostBusAdapters, PhysicalDrives, Drives group }
}

type smartDrive struct {
	drive
	InterfaceType, Location text
	CapacityMiB             amount
}

// readSmartStorage returns the drives behind HPE's own controllers.
func (w *walk) readSmartStorage(system computerSystem) []drive {
	about := leadingTo(inventory.ListDisks)
	top, _ := follow[smartStorage](w, system.hpe().Links.SmartStorage, about)
	controllers := append(members[smartStorage](w, top.Links.ArrayControllers, about), members[smartStorage](w, top.Links.HostBusAdapters, about)...)
	return gather(w, controllers, func(c smartStorage) (drives []drive) {
		w.checkHealth("storage", c.resource, c.id())
		links := c.Links.PhysicalDrives
		if !links.told() {
			links = c.Links.Drives
		}
		for _, d := range presentMembers[smartDrive](w, links, partsOf(inventory.ListDisks)) {
			d.Name = cmp.Or(d.Location, d.Name)
			d.Protocol = d.InterfaceType
			d.CapacityBytes = amount{value: min(d.CapacityMiB.value*(1<<20), maxAmount)}
			drives = append(drives, d.drive)
		}
		return drives
	})
}

type hpeAdapter struct {
	resource
	SerialNumber  text
	PhysicalPorts array[hpePort]
}

type hpePort struct {
	resource
	addresses
	LinkStatus text
}

func (w *walk) readHPEAdapters(system computerSystem) []networkAdapter {
	about := leadingTo(listAdapters)
	var adapters []networkAdapter
	for _, a := range presentMembers[hpeAdapter](w, system.hpe().Links.NetworkAdapters, about) {
		w.checkHealth("network_adapter", a.resource, a.id())
		card := networkAdapter{Name: a.id(), Model: known(a.Name), Serial: known(a.SerialNumber), RedfishPath: a.path}
		for i, p := range embedded(w, a.resource, "PhysicalPorts", a.PhysicalPorts, about) {
			card.Ports = append(card.Ports, adapterPort{Name: fmt.Sprint(i + 1), MACAddress: p.mac(), RedfishPath: p.path, hasCarrier: carrierOf(p.LinkStatus)})
		}
		adapters = append(adapters, card)
	}
	return adapters
}

// hpePCIDevice is one function. All its IDs are plain numbers.
type hpePCIDevice struct {
	resource
	LocationString                              text
	VendorID, DeviceID, ClassCode, SubclassCode amount
}

func (w *walk) readHPECards(system computerSystem) []card {
	devices := system.hpe().Links.PCIDevices
	if len(devices.items) == 1 { // the link to the collection, in an array
		devices = group{collection: devices.items[0]}
	}
	var cards []card
	for _, d := range presentMembers[hpePCIDevice](w, devices, partsOf(inventory.ListPCIDevices)) {
		function := pciDevice{
			VendorID:    pciID(d.VendorID.whole()),
			ProductID:   pciID(d.DeviceID.whole()),
			Slot:        known(d.LocationString),
			Name:        known(d.Name),
			RedfishPath: d.path,
		}
		if d.ClassCode.told && d.SubclassCode.told {
			function.Class = fmt.Sprintf("%02x%02x", d.ClassCode.whole(), d.SubclassCode.whole())
		}
		cards = append(cards, card{resource: d.resource, functions: []cardFunction{{pciDevice: function}}})
	}
	return cards
}
