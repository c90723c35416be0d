package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"muster/internal/hardware/lldp"
	"muster/internal/platform/jsondoc"
)

// NIC is a network port of the machine: the interface that owns a MAC, and the switch it heard.
type NIC struct {
	Interface
	Neighbour lldp.Neighbour
}

// NICs returns the machine's network ports in the order of their MACs, without bonds and VLANs.
func (r *Report) NICs() []NIC {
	var nics []NIC
	groups := ByMAC(r.Inventory.Interfaces)
	for _, mac := range slices.Sorted(maps.Keys(groups)) {
		if owner := groups[mac][0]; !owner.IsLoopback() {
			neighbour, _ := r.Neighbour(groups[mac])
			nics = append(nics, NIC{owner, neighbour})
		}
	}
	return nics
}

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
		return result // the report came over a NIC
	}
	m := &matching[NIC]{removed: nicsToCompare(before), added: nicsToCompare(after)}
	m.by(NIC.MAC, nil)
	m.by(func(n NIC) string { return n.PCIAddress }, nil)
	m.by(func(n NIC) string { return n.Name }, func(a, b NIC) bool { return contradict(a.MAC(), b.MAC()) })
	for action, nic := range m.unpaired {
		if nic.MAC() == "" {
			continue
		}
		result.changes = append(result.changes, presence(PartNIC, action, "NIC", nic.MAC(), nic.Name))
		model := PCIDevice{VendorID: nic.Vendor, ProductID: nic.Product}.Model()
		result.cards = append(result.cards, card{action, cmp.Or(nic.PCIAddress, model)})
	}
	var links []Change
	oldCarriers, newCarriers := carriers(before), carriers(after)
	for _, pair := range m.pairs {
		old, now := pair[0], pair[1]
		result.changes = append(result.changes, textChange(PartNIC, old.MAC(), "NIC "+now.Name+" replaced: MAC", old.MAC(), now.MAC())...)
		links = append(links, diffLink(old, now, oldCarriers[old.Name], newCarriers[now.Name])...)
	}
	result.changes = append(sorted(result.changes), sorted(links)...)
	return result
}

// carriers returns "up" or "down" by interface name. The typed view cannot tell down from unknown.
func carriers(r *Report) map[string]string {
	states := map[string]string{}
	entries, _ := r.Document["interfaces"].([]any)
	for _, item := range entries {
		entry, _ := item.(jsondoc.Object)
		name, _ := entry["name"].(string)
		states[name] = map[any]string{true: "up", false: "down"}[entry["has_carrier"]]
	}
	return states
}

// diffLink takes silence for "unknown", as LLDP is often not collected, or comes too late.
func diffLink(old, now NIC, oldCarrier, newCarrier string) []Change {
	c := Change{Part: PartLink, ID: cmp.Or(now.MAC(), old.MAC()), Action: Changed}
	from, to := old.Neighbour, now.Neighbour
	oldSwitch, newSwitch := cmp.Or(from.SystemName(), from.ChassisID()), cmp.Or(to.SystemName(), to.ChassisID())
	otherSwitch := contradict(from.ChassisID(), to.ChassisID())
	if otherSwitch && oldSwitch == newSwitch {
		oldSwitch, newSwitch = from.ChassisID(), to.ChassisID()
	}
	c.Before, c.After = words(" ", oldSwitch, from.PortID()), words(" ", newSwitch, to.PortID())
	switch {
	case otherSwitch:
		c.Summary = fmt.Sprintf("%s moved from %s to %s", now.Name, c.Before, c.After)
	case contradict(from.PortID(), to.PortID()):
		c.Summary = fmt.Sprintf("%s moved from %s to %s", now.Name, c.Before, to.PortID())
	case contradict(oldCarrier, newCarrier):
		c.Before, c.After, c.Summary = oldCarrier, newCarrier, fmt.Sprintf("the link of %s is now %s", now.Name, newCarrier)
	default:
		return nil
	}
	return []Change{c}
}
