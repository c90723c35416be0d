package inventory

import "cmp"

// diffGPUs compares the GPUs that a BMC lists. A ramdisk's are among its PCI devices.
func diffGPUs(before, after []GPU) (result partChanges) {
	if before == nil || after == nil {
		return result // not listed, which is not the same as none
	}
	serial := func(g GPU) string { return normalize(Known(g.Serial)) }
	model := func(g GPU) string { return normalize(Known(g.Model)) }
	modelsDiffer := func(a, b GPU) bool { return knownAndDifferent(model(a), model(b)) }

	m := &matching[GPU]{removed: before, added: after}
	m.pairBy(func(g GPU) string { return g.RedfishPath + "/" + g.Slot + "/" + serial(g) }, modelsDiffer)
	m.pairBy(serial, nil)
	m.pairBy(func(g GPU) string { return Known(g.Slot) }, modelsDiffer)
	m.pairBy(func(g GPU) string { return g.RedfishPath }, modelsDiffer)
	m.pairBy(sameKey, func(a, b GPU) bool { return modelsDiffer(a, b) || knownAndDifferent(serial(a), serial(b)) })
	for action, g := range m.unpaired {
		result.changes = append(result.changes, addedOrRemoved(PartGPU, action, gpuKind, g.id(), Known(g.Model)))
		result.cards = append(result.cards, card{action: action, identifier: gpuKind})
	}
	for _, pair := range m.pairs {
		id := pair.old.id()
		result.changes = append(result.changes, textChange(PartGPU, id, "GPU "+id+" replaced: serial", pair.old.Serial, pair.now.Serial)...)
	}
	sortChanges(result.changes)
	return result
}

func (g GPU) id() string {
	return cmp.Or(KnownPlace(g.Slot), Known(g.Serial), g.RedfishPath, "in an unnamed slot")
}
