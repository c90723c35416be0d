package lldp

import (
	"net"
	"regexp"
	"slices"
	"strings"
)

// Frames splits the fields that an interface received into frames, as a ramdisk joins all
// that it heard. Each frame begins with its chassis ID and its port ID.
func Frames(tlvs []TLV) (frames [][]TLV) {
	const chassisID, portID = 1, 2
	start := 0
	hasChassis, hasPort := false, false
	for i, tlv := range tlvs {
		if tlv.Type == chassisID && hasChassis && hasPort {
			frames = append(frames, tlvs[start:i])
			start = i
			hasPort = false
		}
		hasChassis = hasChassis || tlv.Type == chassisID
		hasPort = hasPort || tlv.Type == portID
	}
	return append(frames, tlvs[start:])
}

// IsEndStation reports whether the sender says that it is a host or a telephone, and forwards nothing.
func (n Neighbour) IsEndStation() bool {
	enabled, _ := n["switch_capabilities_enabled"].([]any)
	forwards := func(name any) bool { return name != stationOnly && name != telephone }
	return len(enabled) > 0 && !slices.ContainsFunc(enabled, forwards)
}

// PortDescription is the switch's text for the port: its name, or whatever an operator wrote.
func (n Neighbour) PortDescription() string { return n.text("switch_port_description") }

// HasDoubtfulPortID reports whether the switch may send the same port ID on all its ports.
// Some send one MAC for all, and others a MAC for each.
func (n Neighbour) HasDoubtfulPortID() bool {
	_, err := net.ParseMAC(n.PortID())
	return err == nil || n.PortID() != "" && n.PortID() == n.ChassisID()
}

// portName matches what switches call their ports, such as Ethernet4, swp1s0 or GigabitEthernet1/0/7.
var portName = regexp.MustCompile(`(?i)^([a-z-]*(ethernet|gige)|eth|etp|swp|port|[gx]e-|et-|gi|te) ?\d[\w/:.]*$`)

// Port names the port on the switch. That is its ID, or its description if the ID is
// not the port's own. It is "" if neither tells the port from the others.
func (n Neighbour) Port() string {
	switch {
	case !n.HasDoubtfulPortID():
		return n.PortID()
	case strings.EqualFold(n.PortID(), n.ChassisID()), portName.MatchString(n.PortDescription()):
		return n.PortDescription()
	}
	return n.PortID()
}
