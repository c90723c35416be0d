package tree

import (
	"cmp"
	"slices"
)

// adapter is a network card, with its physical ports and the functions that the host sees.
type adapter struct {
	resource
	Manufacturer, Model, SerialNumber text
	NetworkDeviceFunctions, Ports     group
}

type deviceFunction struct {
	resource
	NetDevFuncType text
	Ethernet       addresses
	Links          struct{ PCIeFunction, PhysicalNetworkPortAssignment, PhysicalPortAssignment link }
}

type physicalPort struct {
	resource
	LinkStatus, LinkNetworkTechnology text
	Ethernet                          struct {
		AssociatedMACAddresses array[text]
		LLDPReceive            lldpReceive
	}
}

func (w *walk) readAdapters(system computerSystem, all []chassis) []networkAdapter {
	about := leadingTo(listAdapters)
	links := gather(w, ownOnly(all), func(c chassis) []link { return w.links(c.NetworkAdapters, about.expanded(deepestExpansion)) })
	adapters := gather(w, presentMembers[adapter](w, groupOf(links...), about), w.readAdapter)
	if len(adapters) == 0 {
		adapters = w.readHPEAdapters(system)
	}
	// One card may be shown in two chassis.
	return distinct(adapters, func(a networkAdapter) string {
		if len(a.Ports) == 0 {
			return ""
		}
		return a.Ports[0].MACAddress
	})
}

func (w *walk) readAdapter(a adapter) []networkAdapter {
	w.checkHealth("network_adapter", a.resource, a.id())
	var functions []deviceFunction
	var physical []physicalPort
	w.together(
		func() {
			functions = presentMembers[deviceFunction](w, a.NetworkDeviceFunctions, leadingTo(listAdapters))
		},
		func() { physical = presentMembers[physicalPort](w, a.Ports, leadingTo(listAdapters)) },
	)
	var ports []adapterPort
	for _, f := range functions {
		p := w.physicalPortOf(f, physical)
		port := p.describe()
		port.Name = f.id()
		port.Type = f.kind()
		port.MACAddress = f.Ethernet.mac()
		port.RedfishPath = f.path
		port.pciFunction = w.pathOf(f.Links.PCIeFunction)
		ports = append(ports, port)
	}
	if len(functions) == 0 {
		for _, p := range physical {
			ports = append(ports, p.describe())
		}
	}
	return []networkAdapter{{
		Name:         a.id(),
		Manufacturer: known(a.Manufacturer),
		Model:        known(a.Model),
		Serial:       known(a.SerialNumber),
		Ports:        ports,
		RedfishPath:  a.path,
	}}
}

// kind is the type of the function. Dell gives its InfiniBand ports none, but has the word in their IDs.
func (f deviceFunction) kind() string {
	if f.NetDevFuncType == "" && f.ID.contains("infiniband") {
		return "InfiniBand"
	}
	return known(f.NetDevFuncType)
}

// physicalPortOf finds a function's port by its link or its MAC. It returns the zero port if there is none.
func (w *walk) physicalPortOf(f deviceFunction, ports []physicalPort) physicalPort {
	linked := cmp.Or(w.pathOf(f.Links.PhysicalNetworkPortAssignment), w.pathOf(f.Links.PhysicalPortAssignment))
	mac := f.Ethernet.mac()
	i := slices.IndexFunc(ports, func(p physicalPort) bool { return p.path == linked })
	if i < 0 && mac != "" {
		i = slices.IndexFunc(ports, func(p physicalPort) bool { return p.mac() == mac })
	}
	if i < 0 {
		return physicalPort{}
	}
	return ports[i]
}

func (p physicalPort) mac() string {
	if macs := p.Ethernet.AssociatedMACAddresses.items; len(macs) > 0 {
		return validMAC(macs[0])
	}
	return ""
}

func (p physicalPort) describe() adapterPort {
	return adapterPort{
		Name:        p.id(),
		Type:        known(p.LinkNetworkTechnology),
		MACAddress:  p.mac(),
		RedfishPath: p.path,
		hasCarrier:  carrierOf(p.LinkStatus),
		lldp:        p.Ethernet.LLDPReceive.tlvs(),
	}
}
