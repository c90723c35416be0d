package hooks

import (
	"maps"
	"net"
	"slices"

	"muster/internal/hardware/lldp"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

// localLinkConnection records on each port the switch port it is plugged into.
var localLinkConnection = hook{name: "local-link-connection", needs: []string{"validate-interfaces"}, step: linkPorts}

func linkPorts(r *run) error {
	for port := range r.changeablePorts() {
		if r.nics[port.Address] != nil {
			linkPort(r, port)
		}
	}
	for _, mac := range slices.Sorted(maps.Keys(r.nics)) {
		if r.hasPort(mac) {
			continue
		}
		if neighbour, nic := r.report.Neighbour(r.nics[mac]); len(neighbour) > 0 {
			r.warnings.Addf("interface %s: its link was not recorded, as it has no port", plain(nic.Name))
		}
	}
	return nil
}

func linkPort(r *run, port *node.Port) {
	neighbour, nic := r.report.Neighbour(r.nics[port.Address])
	if len(r.report.TLVs(nic)) == 0 {
		return
	}
	heard := linkTo(neighbour)
	if heard["switch_id"] == nil || heard["port_id"] == nil {
		r.warnings.Addf("interface %s: its link was not recorded, as LLDP must give both the switch's MAC and a port ID", plain(nic.Name))
		return
	}

	link := maps.Clone(port.LocalLinkConnection)
	differs := func(key string) bool { return link[key] != nil && link[key] != heard[key] }
	if (differs("switch_id") || differs("port_id")) && !r.settings.OverwriteLinks {
		r.warnings.Addf("interface %s: LLDP says %s on %s, but the port's local_link_connection says otherwise and was kept; see inspection.overwrite_links",
			plain(nic.Name), heard["port_id"], heard["switch_id"])
		return
	}
	if differs("switch_id") {
		delete(link, "switch_info") // it names the old switch
	}
	for key, value := range heard {
		if link[key] == nil || r.settings.OverwriteLinks {
			link[key] = value
		}
	}
	if err := node.ValidateLink(link); err != nil {
		r.warnings.Addf("interface %s: its link was not recorded: %v", plain(nic.Name), err)
		return
	}
	port.LocalLinkConnection = link
}

func linkTo(neighbour lldp.Neighbour) jsondoc.Object {
	link := jsondoc.Object{}
	// Stricter than node.ParseMAC, which would take the address 192.168.100.200 for a MAC.
	if mac, err := net.ParseMAC(neighbour.ChassisID()); err == nil && len(mac) == 6 {
		link["switch_id"] = mac.String()
	}
	if id := plain(neighbour.PortID()); id != "" {
		link["port_id"] = id
	}
	if name := plain(neighbour.SystemName()); name != "" {
		link["switch_info"] = name
	}
	return link
}
