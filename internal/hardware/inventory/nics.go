package inventory

import (
	"cmp"
	"slices"
	"strings"
)

// ByMAC groups the interfaces that have a usable MAC. Bonds and VLANs borrow the MAC
// of a NIC, so each group starts with the one most like a NIC, whatever the list's order.
// Of several interfaces with one name, only the first counts.
func ByMAC(interfaces []Interface) map[string][]Interface {
	groups := map[string][]Interface{}
	seenNames := map[string]bool{}
	for _, nic := range interfaces {
		mac := nic.MAC()
		if mac != "" && !seenNames[nic.Name] {
			if nic.Name != "" {
				seenNames[nic.Name] = true
			}
			groups[mac] = append(groups[mac], nic)
		}
	}
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b Interface) int {
			return cmp.Or(cmp.Compare(a.virtualRank(), b.virtualRank()), cmp.Compare(a.Name, b.Name))
		})
	}
	return groups
}

// virtualRank guesses how virtual an interface is: 0 for a physical NIC, 1 for one without
// PCI details, 2 for a bond or bridge, and 3 for a VLAN.
func (i Interface) virtualRank() int {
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
