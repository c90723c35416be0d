package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// card is the PCI side of a disk or NIC that was added or removed. It is not reported a second time.
type card struct {
	action Action
	sign   string // its PCI address if that is known, or else its model or its kind
}

func diffPCI(before, after []PCIDevice, cards []card) []Change {
	if len(before) == 0 || len(after) == 0 {
		return nil
	}
	m := &matching[PCIDevice]{removed: before, added: after}
	m.by(func(d PCIDevice) string { return d.Bus + " " + d.Model() }, nil)
	m.by(PCIDevice.Model, nil) // buses are renumbered when another card comes or goes
	m.by(func(d PCIDevice) string { return d.Bus }, func(a, b PCIDevice) bool {
		return contradict(PCIID(a.VendorID), PCIID(b.VendorID)) || contradict(PCIID(a.ProductID), PCIID(b.ProductID))
	})
	return append(pciChanges(Removed, m.removed, cards), pciChanges(Added, m.added, cards)...)
}

// pciChanges gives one change for each card, however many functions it has, and one for a crowd of platform devices.
func pciChanges(action Action, devices []PCIDevice, cards []card) []Change {
	devices = slices.SortedFunc(slices.Values(devices), func(a, b PCIDevice) int {
		return cmp.Or(cmp.Compare(a.Bus, b.Bus), cmp.Compare(a.Model(), b.Model()))
	})
	explained := map[card]int{}
	for _, c := range cards {
		explained[c]++
	}
	devices = slices.DeleteFunc(devices, func(d PCIDevice) bool {
		for _, sign := range []string{d.Bus, d.Model(), d.Kind()} {
			if c := (card{action, sign}); explained[c] > 0 {
				explained[c]--
				return true
			}
		}
		return false
	})
	var changes, platform []Change
	lastSlot := ""
	for _, d := range devices {
		slot, _, _ := strings.Cut(d.Bus, ".")
		c := presence(PartPCIDevice, action, d.Kind(), cmp.Or(d.Bus, d.Model()), d.Model())
		switch {
		case d.IsPlatform():
			c.Lost = false
			platform = append(platform, c)
		case slot == "" || slot != lastSlot:
			changes, lastSlot = append(changes, c), slot
		}
	}
	const crowd = 4
	if len(platform) >= crowd {
		c := presence(PartPCIDevice, action, "", "platform", fmt.Sprint(len(platform), " devices"))
		c.Lost, c.Summary = false, fmt.Sprintf("%d PCI devices of the CPU or chipset %s", len(platform), action)
		platform = []Change{c}
	}
	return append(changes, platform...)
}
