package inventory

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/hardware/lldp"
)

// ByMAC groups the interfaces that have a usable MAC. Bonds and VLANs borrow the MAC
// of a NIC, so each group starts with the one most like a NIC, whatever the list's order.
// Of several interfaces with one name, only the first counts.
func ByMAC(interfaces []Interface) map[string][]Interface {
	groups, named := map[string][]Interface{}, map[string]bool{}
	for _, nic := range interfaces {
		if mac := nic.MAC(); mac != "" && !named[nic.Name] {
			named[nic.Name] = nic.Name != ""
			groups[mac] = append(groups[mac], nic)
		}
	}
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b Interface) int {
			return cmp.Or(cmp.Compare(a.distance(), b.distance()), cmp.Compare(a.Name, b.Name))
		})
	}
	return groups
}

// distance says how far an interface seems to be from the hardware.
func (i Interface) distance() int {
	switch {
	case strings.Contains(i.Name, ".") || strings.HasPrefix(i.Name, "vlan"):
		return 3
	case strings.HasPrefix(i.Name, "bond") || strings.HasPrefix(i.Name, "team") || strings.HasPrefix(i.Name, "br"):
		return 2
	case i.Vendor == "" && i.PCIAddress == "":
		return 1
	}
	return 0
}

// Neighbour returns the switch heard by a group of interfaces with one MAC, and the
// interface that heard it. A frame that names a switch port is preferred to one that does not.
func (r *Report) Neighbour(group []Interface) (neighbour lldp.Neighbour, heardBy Interface) {
	heardBy = group[0]
	for _, nic := range group {
		heard, _ := lldp.Parse(r.TLVs(nic))
		if heard.ChassisID() != "" && heard.PortID() != "" {
			return heard, nic
		}
		if len(neighbour) == 0 && len(heard) > 0 {
			neighbour, heardBy = heard, nic
		}
	}
	return neighbour, heardBy
}
