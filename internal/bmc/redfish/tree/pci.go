package tree

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/hardware/inventory"
)

// card is a PCIe device.
type card struct {
	resource
	functions []cardFunction

	Manufacturer, Model, SerialNumber text
	Slot                              struct{ Location location }
	PCIeFunctions                     group
	Links                             struct{ PCIeFunctions group } // its place in older versions of the standard
}

// cardFunction is an entry of pci_devices, with the links to the NICs that it provides.
type cardFunction struct {
	pciDevice
	interfaces []link
}

// model takes the card's name if that says something, since HPE's Model is a part number.
func (c card) model() string {
	if c.Name == c.ID || c.Name.contains("pciedevice", "pcie device") {
		return known(c.Model)
	}
	return known(c.Name, c.Model)
}

func (c card) slot() string { return c.Slot.Location.label() }

// isGPU tells a GPU from the display chip that every BMC has. Supermicro gives its GPUs no PCI IDs, but calls them GPU1 onwards.
func (c card) isGPU() bool {
	const nvidia, amd = "10de", "1002"
	return strings.HasPrefix(c.id(), "GPU") || slices.ContainsFunc(c.functions, func(f cardFunction) bool {
		isDisplay := strings.HasPrefix(f.Class, "03")
		return strings.HasPrefix(f.Class, "0302") || isDisplay && (f.VendorID == nvidia || f.VendorID == amd)
	})
}

// readCards returns the devices of the chassis, and those that only the system lists.
func (w *walk) readCards(system computerSystem, all []chassis) []card {
	about := leadingTo(inventory.ListPCIDevices).expanded(deepestExpansion)
	links := gather(w, ownOnly(all), func(c chassis) []link {
		if links := w.links(c.PCIeDevices, about); len(links) > 0 {
			return links
		}
		return w.links(c.Links.PCIeDevices, about)
	})
	// Dell shows each device at two paths, with the same ID.
	listed := map[string]bool{}
	for _, l := range links {
		listed[lastSegment(w.pathOf(l))] = true
	}
	for _, l := range w.links(system.PCIeDevices, about) {
		if !listed[lastSegment(w.pathOf(l))] {
			links = append(links, l)
		}
	}
	cards := gather(w, presentMembers[card](w, groupOf(links...), about), w.readFunctions)
	if len(cards) > 0 {
		return cards
	}
	return w.readHPECards(system)
}

func (w *walk) readFunctions(c card) []card {
	w.checkHealth("pci_device", c.resource, cmp.Or(c.slot(), c.id()))
	about := partsOf(inventory.ListPCIDevices)
	functions := c.PCIeFunctions
	if !functions.told() {
		functions = c.Links.PCIeFunctions
	}
	if !functions.told() {
		c.functions = []cardFunction{{pciDevice: pciDevice{Slot: c.slot(), Name: c.model(), RedfishPath: c.path}}}
	}
	for _, f := range presentMembers[pcieFunction](w, functions, about) {
		if f.FunctionType == "Virtual" { // The operating system makes and removes these.
			continue
		}
		entry := f.describe()
		entry.Slot = c.slot()
		entry.Name = c.model()
		c.functions = append(c.functions, cardFunction{pciDevice: entry, interfaces: f.Links.EthernetInterfaces.items})
	}
	return []card{c}
}

func functionsOf(cards []card) []pciDevice {
	var functions []pciDevice
	for _, c := range cards {
		for _, f := range c.functions {
			functions = append(functions, f.pciDevice)
		}
	}
	return distinct(functions, func(f pciDevice) string { return f.RedfishPath })
}

// functionsByLink finds a function by its own path, or by that of a NIC that it provides.
func (w *walk) functionsByLink(cards []card) map[string]pciDevice {
	functions := map[string]pciDevice{}
	for _, c := range cards {
		for _, f := range c.functions {
			functions[f.RedfishPath] = f.pciDevice
			for _, l := range f.interfaces {
				functions[w.pathOf(l)] = f.pciDevice
			}
		}
	}
	delete(functions, "")
	return functions
}
