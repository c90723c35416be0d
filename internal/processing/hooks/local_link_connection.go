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
var localLinkConnection = hook{
	name:  "local-link-connection",
	needs: []string{"validate-interfaces"},
	step:  linkPorts,
}

func linkPorts(s *state) error {
	for port := range s.changeablePorts() {
		if s.nics[port.Address] != nil {
			linkPort(s, port)
		}
	}
	for _, mac := range slices.Sorted(maps.Keys(s.nics)) {
		if s.hasPort(mac) {
			continue
		}
		neighbour, nic := s.neighbours.Of(s.nics[mac])
		if len(neighbour) > 0 {
			s.warnings.Addf("interface %s: its link was not recorded, as it has no port", printable(nic.Name))
		}
	}
	return nil
}

func linkPort(s *state, port *node.Port) {
	neighbour, nic := s.neighbours.Of(s.nics[port.Address])
	if len(s.neighbours.SwitchTLVs(nic)) == 0 {
		return
	}
	reported := linkTo(neighbour)
	if reported["switch_id"] == nil || reported["port_id"] == nil {
		s.warnings.Addf("interface %s: its link was not recorded, as LLDP must give both the switch's MAC and a port ID", printable(nic.Name))
		return
	}

	link := withoutMisreadings(s, port.LocalLinkConnection, neighbour)
	differs := func(key string) bool { return link[key] != nil && link[key] != reported[key] }
	moved := differs("switch_id") || differs("port_id")
	if moved && !s.settings.OverwriteLinks {
		s.warnings.Addf("interface %s: LLDP says %s on %s, but the port's local_link_connection says otherwise and was kept; see inspection.overwrite_links",
			printable(nic.Name), reported["port_id"], reported["switch_id"])
		return
	}
	if differs("switch_id") {
		delete(link, "switch_info") // it names the old switch
	}
	for key, value := range reported {
		if link[key] == nil || s.settings.OverwriteLinks {
			link[key] = value
		}
	}
	if err := node.ValidateLink(link); err != nil {
		s.warnings.Addf("interface %s: its link was not recorded: %v", printable(nic.Name), err)
		return
	}
	port.LocalLinkConnection = link
}

// withoutMisreadings returns a copy of a link, less what an earlier release took from a frame wrongly.
func withoutMisreadings(s *state, link jsondoc.Object, neighbour lldp.Neighbour) jsondoc.Object {
	link = maps.Clone(link)
	switchID, _ := link["switch_id"].(string)
	portID, _ := link["port_id"].(string)
	switch {
	case s.neighbours.IsOwn(switchID), s.neighbours.IsOwn(portID): // the NIC's own frame
		delete(link, "switch_id")
		delete(link, "port_id")
		delete(link, "switch_info")
	case portID == neighbour.PortID(): // It may be the ID of every port of the switch.
		delete(link, "port_id")
	}
	return link
}

// linkTo returns the local_link_connection that an LLDP neighbour describes.
func linkTo(neighbour lldp.Neighbour) jsondoc.Object {
	link := jsondoc.Object{}
	// Stricter than node.ParseMAC, which would take the address 192.168.100.200 for a MAC.
	mac, err := net.ParseMAC(neighbour.ChassisID())
	if err == nil && len(mac) == 6 {
		link["switch_id"] = mac.String()
	}
	if id := printable(neighbour.Port()); id != "" {
		link["port_id"] = id
	}
	if name := printable(neighbour.SystemName()); name != "" {
		link["switch_info"] = name
	}
	return link
}
