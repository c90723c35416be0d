package inventory

import "muster/internal/hardware/lldp"

// TLVs returns the LLDP fields that an interface received, from whichever collector has them.
func (r *Report) TLVs(nic Interface) []TLV {
	tlvs := r.RawLLDP[nic.Name]
	if len(tlvs) > 0 && nic.Name != "" {
		return tlvs
	}
	return nic.LLDP
}

// Neighbours reads what a machine's interfaces heard from switches.
type Neighbours struct {
	report  *Report
	ownMACs map[string]bool
}

// Neighbours returns the reader of the report's LLDP frames.
func (r *Report) Neighbours() Neighbours {
	own := map[string]bool{usableMAC(r.Inventory.BMCMAC): true}
	for _, nic := range r.Inventory.Interfaces {
		own[nic.MAC()] = true
	}
	delete(own, "")
	return Neighbours{report: r, ownMACs: own}
}

// IsOwn reports whether a chassis or port ID is a MAC of the machine itself, or of its BMC.
func (n Neighbours) IsOwn(id string) bool { return n.ownMACs[usableMAC(id)] }

// SwitchTLVs returns the fields of the frames that an interface heard from a switch. The
// firmware of some NICs sends frames of its own, and a BMC or another host may send some too.
func (n Neighbours) SwitchTLVs(nic Interface) []TLV {
	var tlvs []TLV
	for _, frame := range lldp.Frames(n.report.TLVs(nic)) {
		sender, _ := lldp.Parse(frame)
		if !n.IsOwn(sender.ChassisID()) && !n.IsOwn(sender.PortID()) && !sender.IsEndStation() {
			tlvs = append(tlvs, frame...)
		}
	}
	return tlvs
}

// Of returns the neighbour of a group of interfaces with one MAC, and the interface that
// received the frame. A frame that names a switch port is preferred to one that does not.
func (n Neighbours) Of(group []Interface) (neighbour lldp.Neighbour, receivedBy Interface) {
	receivedBy = group[0]
	for _, nic := range group {
		parsed, _ := lldp.Parse(n.SwitchTLVs(nic))
		if parsed.ChassisID() != "" && parsed.PortID() != "" {
			return parsed, nic
		}
		if len(neighbour) == 0 && len(parsed) > 0 {
			neighbour = parsed
			receivedBy = nic
		}
	}
	return neighbour, receivedBy
}
