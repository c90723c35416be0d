package tree

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/hardware/inventory"
)

// addresses are the two MACs that a port may tell.
type addresses struct{ PermanentMACAddress, MACAddress text }

// mac prefers the factory's address, since an operating system may set another. It is "" if neither is valid.
func (a addresses) mac() string {
	return cmp.Or(validMAC(a.PermanentMACAddress), validMAC(a.MACAddress))
}

func validMAC(t text) string { return inventory.Interface{MACAddress: string(t)}.MAC() }

// ethernetInterface is a NIC of the host or of the BMC.
type ethernetInterface struct {
	resource
	addresses
	EthernetInterfaceType, LinkStatus text
	InterfaceEnabled                  flag
	SpeedMbps                         amount
	IPv4Addresses, IPv6Addresses      array[struct{ Address text }]
	Links                             struct{ HostInterface link }
}

// isInternal reports whether this is an end of the USB link between the host and its BMC.
func (e ethernetInterface) isInternal() bool {
	return e.Links.HostInterface.told() || text(e.id()).contains("tomanager", "tohost")
}

// carrierOf reads a LinkStatus. Ports and interfaces have different words.
func carrierOf(linkStatus text) *bool {
	switch linkStatus {
	case "LinkUp", "Up":
		return new(true)
	case "LinkDown", "NoLink", "Down":
		return new(false)
	}
	return nil
}

// readNICs returns one interface for each MAC. Several resources may tell the same MAC,
// so the one that fails cannot be matched with an entry, and the whole list counts as unread.
func (w *walk) readNICs(system computerSystem) []nic {
	all := presentMembers[ethernetInterface](w, system.EthernetInterfaces, leadingTo(inventory.ListInterfaces))
	// A VLAN has the MAC of its port, and must not take its place.
	slices.SortStableFunc(all, func(a, b ethernetInterface) int {
		rank := map[text]int{"Virtual": 1}
		return cmp.Compare(rank[a.EthernetInterfaceType], rank[b.EthernetInterfaceType])
	})
	var nics []nic
	for _, e := range all {
		if e.isInternal() {
			continue
		}
		w.checkHealth("nic", e.resource, e.id())
		if e.mac() == "" {
			// Some NICs tell their MAC only while the server is on.
			w.noteUnread(partsOf(inventory.ListInterfaces), e.path, "the BMC does not tell its MAC")
			continue
		}
		nics = append(nics, nic{
			Name:        e.id(),
			MACAddress:  e.mac(),
			HasCarrier:  carrierOf(e.LinkStatus),
			SpeedMbps:   e.SpeedMbps.whole(),
			RedfishPath: e.path,
		})
	}
	return distinct(nics, func(n nic) string { return n.MACAddress })
}

// distinct keeps the first item with each key, and all that have none.
func distinct[T any](items []T, keyOf func(T) string) []T {
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		key := keyOf(item)
		repeated := key != "" && seen[key]
		seen[key] = true
		return repeated
	})
}

// completeNICs adds what the adapters, the PCIe functions and Dell's switch connections tell of each NIC.
func (w *walk) completeNICs(m *machine) []nic {
	nics := m.nics
	if len(nics) == 0 {
		nics = nicsOfAdapters(m.adapters)
		w.inheritUnread(inventory.ListInterfaces, listAdapters)
	}
	ports := map[string]adapterPort{}
	for _, adapter := range m.adapters {
		for _, port := range adapter.Ports {
			ports[port.MACAddress] = port
		}
	}
	functions := w.functionsByLink(m.cards)
	names := map[string]bool{}
	for i := range nics {
		n := &nics[i]
		port := ports[n.MACAddress]
		n.LLDP = port.lldp
		if n.LLDP == nil {
			n.LLDP = m.neighbours[n.Name]
		}
		n.HasCarrier = cmp.Or(n.HasCarrier, port.hasCarrier)
		// A NIC without power has no link, however it is cabled.
		if m.system.PowerState != "On" && n.HasCarrier != nil && !*n.HasCarrier {
			n.HasCarrier = nil
		}
		function := cmp.Or(functions[n.RedfishPath], functions[port.pciFunction])
		if function.VendorID != "" && function.ProductID != "" {
			n.Vendor = "0x" + function.VendorID
			n.Product = "0x" + function.ProductID
		}
		n.PCIAddress = function.Bus
		if names[n.Name] { // Hooks take two interfaces with one name for one.
			n.Name += "-" + strings.ReplaceAll(n.MACAddress, ":", "")
		}
		names[n.Name] = true
	}
	return nics
}

// nicsOfAdapters is for a BMC that lists no interfaces under the system.
func nicsOfAdapters(adapters []networkAdapter) []nic {
	var nics []nic
	for _, adapter := range adapters {
		for _, port := range adapter.Ports {
			if port.MACAddress != "" && (port.Type == "Ethernet" || port.Type == "") {
				name := lastSegment(adapter.RedfishPath) + "-" + port.Name
				nics = append(nics, nic{Name: name, MACAddress: port.MACAddress, RedfishPath: port.RedfishPath})
			}
		}
	}
	return distinct(nics, func(n nic) string { return n.MACAddress })
}

func macOf(nics []nic, name string) string {
	for _, n := range nics {
		if n.Name == name {
			return n.MACAddress
		}
	}
	return ""
}
