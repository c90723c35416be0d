package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// card is the PCI side of a disk, NIC or GPU that was added or removed. It is not reported a second time.
type card struct {
	action     Action
	identifier string // its PCI address if that is known, or else its model or its kind
}

func diffPCI(before, after []PCIDevice, cards []card) []Change {
	if len(before) == 0 || len(after) == 0 {
		return nil
	}
	m := &matching[PCIDevice]{removed: before, added: after}
	m.pairBy(func(d PCIDevice) string { return d.Bus + d.RedfishPath + " " + d.Slot + " " + d.Model() }, nil)
	m.pairBy(PCIDevice.slotAndModel, nil)
	m.pairBy(func(d PCIDevice) string { return d.Bus + d.RedfishPath + " " + d.Model() }, nil)
	m.pairBy(PCIDevice.Model, nil) // buses are renumbered when another card comes or goes
	m.pairBy(func(d PCIDevice) string { return cmp.Or(d.Bus, d.RedfishPath) }, func(a, b PCIDevice) bool {
		return knownAndDifferent(PCIID(a.VendorID), PCIID(b.VendorID)) || knownAndDifferent(PCIID(a.ProductID), PCIID(b.ProductID))
	})
	return slices.Concat(pciChanges(Removed, m.removed, cards), pciChanges(Added, m.added, cards), widthChanges(m.pairs))
}

// slotAndModel is empty if the slot is not known.
func (d PCIDevice) slotAndModel() string {
	if KnownPlace(d.Slot) == "" {
		return ""
	}
	return d.Slot + " " + d.Model()
}

// widthChanges gives one change for each card that runs on more or fewer lanes. Speeds vary with the load, so they are no change.
func widthChanges(pairs []partPair[PCIDevice]) (changes []Change) {
	reported := map[string]bool{}
	for _, pair := range pairs {
		old := pair.old
		now := pair.now
		device, _, _ := strings.Cut(now.Bus, ".")
		if now.IsPlatform() || reported[device] || !knownAndDifferent(old.Link.Width, now.Link.Width) {
			continue
		}
		reported[device] = true
		c := Change{Part: PartPCIDevice, ID: now.Bus, Action: Changed, Before: old.Link.Width, After: now.Link.Width}
		c.Summary = fmt.Sprintf("link of %s %s x%d → x%d", now.Kind(), now.Bus, old.Link.Width, now.Link.Width)
		changes = append(changes, c.inSlot(KnownPlace(now.Slot)))
	}
	return sortChanges(changes)
}

// pciChanges gives one change for each card, however many functions it has, and a single one
// for a large group of platform devices.
func pciChanges(action Action, devices []PCIDevice, cards []card) []Change {
	devices = slices.SortedFunc(slices.Values(devices), func(a, b PCIDevice) int {
		return cmp.Or(cmp.Compare(a.Bus, b.Bus), cmp.Compare(a.Slot, b.Slot), cmp.Compare(a.Model(), b.Model()))
	})
	alreadyReported := map[card]int{}
	for _, c := range cards {
		alreadyReported[c]++
	}
	devices = slices.DeleteFunc(devices, func(d PCIDevice) bool {
		for _, identifier := range []string{d.Bus, d.Model(), d.Kind()} {
			c := card{action: action, identifier: identifier}
			if alreadyReported[c] > 0 {
				alreadyReported[c]--
				return true
			}
		}
		return false
	})
	var changes, platform []Change
	lastSlot := ""
	for _, d := range devices {
		slot, _, _ := strings.Cut(d.Bus, ".")
		slot = cmp.Or(slot, d.Slot)
		c := addedOrRemoved(PartPCIDevice, action, d.Kind(), cmp.Or(d.Bus, d.Slot, d.Model()), d.Model()).inSlot(KnownPlace(d.Slot))
		switch {
		case d.IsPlatform():
			c.Lost = false
			platform = append(platform, c)
		case slot == "" || slot != lastSlot:
			changes = append(changes, c)
			lastSlot = slot
		}
	}
	const minGroupSize = 4
	if len(platform) >= minGroupSize {
		c := addedOrRemoved(PartPCIDevice, action, "", "platform", fmt.Sprint(len(platform), " devices"))
		c.Lost = false
		c.Summary = fmt.Sprintf("%d PCI devices of the CPU or chipset %s", len(platform), action)
		platform = []Change{c}
	}
	return append(changes, platform...)
}
