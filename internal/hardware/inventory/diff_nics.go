package inventory

import (
	"cmp"
	"fmt"
	"maps"

	"muster/internal/hardware/lldp"
	"muster/internal/platform/jsondoc"
)

// nicsToCompare adds the interfaces whose MAC is unknown, since they may be the other report's NICs.
func nicsToCompare(r *Report) []NIC {
	nics := r.NICs()
	for _, nic := range r.Inventory.Interfaces {
		if nic.MAC() == "" {
			nics = append(nics, NIC{Interface: nic})
		}
	}
	return nics
}

func diffNICs(before, after *Report) (result partChanges) {
	if len(before.Inventory.Interfaces) == 0 || len(after.Inventory.Interfaces) == 0 {
		return result // not listed: a machine that sent a report has at least one NIC
	}
	m := &matching[NIC]{removed: nicsToCompare(before), added: nicsToCompare(after)}
	m.pairBy(NIC.MAC, nil)
	m.pairBy(func(n NIC) string { return n.PCIAddress }, nil)
	m.pairBy(func(n NIC) string { return n.RedfishPath }, nil)
	m.pairBy(func(n NIC) string { return n.Name }, func(a, b NIC) bool { return knownAndDifferent(a.MAC(), b.MAC()) })
	// Whether a USB interface is a NIC depends on what it heard, which varies.
	internal := before.InternalLinks()
	maps.Copy(internal, after.InternalLinks())
	slots := slotsByAction(before, after)
	for action, nic := range m.unpaired {
		if nic.MAC() == "" || internal[nic.MAC()] {
			continue
		}
		c := addedOrRemoved(PartNIC, action, "NIC", nic.MAC(), nic.Name)
		result.changes = append(result.changes, c.inSlot(slots[action][nic.PCIAddress]))
		model := PCIDevice{VendorID: nic.Vendor, ProductID: nic.Product}.Model()
		result.cards = append(result.cards, card{action: action, identifier: cmp.Or(nic.PCIAddress, model)})
	}
	var links []Change
	oldCarriers := before.Carriers()
	newCarriers := after.Carriers()
	for _, pair := range m.pairs {
		old := pair.old
		now := pair.now
		result.changes = append(result.changes, textChange(PartNIC, old.MAC(), "NIC "+now.Name+" replaced: MAC", old.MAC(), now.MAC())...)
		links = append(links, diffLink(old, now, oldCarriers[old.Name], newCarriers[now.Name])...)
		id := cmp.Or(now.MAC(), old.MAC())
		links = append(links, textChange(PartLink, id, "speed of "+now.Name, old.LinkSpeed(), now.LinkSpeed())...)
		links = append(links, textChange(PartLink, id, "duplex of "+now.Name, old.Duplex, now.Duplex)...)
		links = append(links, textChange(PartLink, id, "transceiver of "+now.Name, old.Optics.Describe(), now.Optics.Describe())...)
		for _, c := range textChange(PartFirmware, id, "firmware of NIC "+now.Name, old.Firmware, now.Firmware) {
			result.firmware = append(result.firmware, c.inSlot(slots[Added][now.PCIAddress]))
		}
	}
	sortChanges(result.firmware)
	result.changes = append(sortChanges(result.changes), sortChanges(links)...)
	return result
}

// Carriers returns "up" or "down" by interface name. The typed view cannot tell down from unknown.
func (r *Report) Carriers() map[string]string {
	states := map[string]string{}
	entries, _ := r.Document["interfaces"].([]any)
	for _, item := range entries {
		entry, _ := item.(jsondoc.Object)
		name, _ := entry["name"].(string)
		switch entry["has_carrier"] {
		case true:
			states[name] = "up"
		case false:
			states[name] = "down"
		default:
			states[name] = ""
		}
	}
	return states
}

// diffLink reports a NIC that was moved, or whose link went up or down. Missing LLDP data
// counts as unknown, as it is often not collected, or comes too late.
func diffLink(old, now NIC, oldCarrier, newCarrier string) []Change {
	c := Change{Part: PartLink, ID: cmp.Or(now.MAC(), old.MAC()), Action: Changed}
	from := old.Neighbour
	to := now.Neighbour
	oldSwitch := cmp.Or(from.SystemName(), from.ChassisID())
	newSwitch := cmp.Or(to.SystemName(), to.ChassisID())
	otherSwitch := knownAndDifferent(from.ChassisID(), to.ChassisID())
	if otherSwitch && oldSwitch == newSwitch {
		oldSwitch = from.ChassisID()
		newSwitch = to.ChassisID()
	}
	c.Before = joinNonEmpty(" ", oldSwitch, from.Port())
	c.After = joinNonEmpty(" ", newSwitch, to.Port())
	switch {
	case otherSwitch:
		c.Summary = fmt.Sprintf("%s moved from %s to %s", now.Name, c.Before, c.After)
	case isOtherPort(from, to):
		c.Summary = fmt.Sprintf("%s moved from %s to %s", now.Name, c.Before, to.Port())
	case knownAndDifferent(oldCarrier, newCarrier):
		c.Before = oldCarrier
		c.After = newCarrier
		c.Summary = fmt.Sprintf("the link of %s is now %s", now.Name, newCarrier)
	default:
		return nil
	}
	return []Change{c}
}

// isOtherPort reports whether two frames of one switch come from different ports.
func isOtherPort(from, to lldp.Neighbour) bool {
	lacksDescription := from.Port() == from.PortID() || to.Port() == to.PortID()
	if from.PortID() == to.PortID() && lacksDescription {
		return false
	}
	return knownAndDifferent(from.Port(), to.Port())
}
