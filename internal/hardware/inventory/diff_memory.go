package inventory

import (
	"fmt"
	"strings"
)

// diffMemory gives one change if the amount differs, naming the modules that caused it, and otherwise one for each module.
func diffMemory(before, after *Report) []Change {
	old := before.Inventory.Memory
	now := after.Inventory.Memory
	modules := diffModules(before.Modules(), after.Modules())
	switch {
	case !before.Complete(ListModules) || !after.Complete(ListModules):
		return modules // A module may be missing from the amount.
	case knownAndDifferent(old.PhysicalMB, now.PhysicalMB):
		c := memoryChange("physical_mb", "memory", old.PhysicalMB, now.PhysicalMB)
		var causes []string
		for _, module := range modules {
			causes = append(causes, strings.TrimPrefix(module.Summary, "memory "))
		}
		c.Summary = joinNonEmpty(": ", c.Summary, strings.Join(causes, ", "))
		return []Change{c}
	case len(modules) > 0 || old.PhysicalMB > 0 && now.PhysicalMB > 0:
		return modules
	}
	// What the kernel can use varies a little with its version.
	const toleratedShare = 0.03
	oldMB := old.Total >> 20
	newMB := now.Total >> 20
	difference := max(oldMB-newMB, newMB-oldMB)
	toleratedMB := max(512, int64(toleratedShare*float64(oldMB)))
	if knownAndDifferent(oldMB, newMB) && difference > toleratedMB {
		return []Change{memoryChange("total_mb", "usable memory", oldMB, newMB)}
	}
	return nil
}

func memoryChange(id, label string, old, now int64) Change {
	return Change{
		Part:    PartMemory,
		ID:      id,
		Action:  Changed,
		Before:  old,
		After:   now,
		Lost:    now < old,
		Summary: fmt.Sprintf("%s %s → %s GiB", label, InGiB(old), InGiB(now)),
	}
}

func diffModules(before, after []Module) (changes []Change) {
	if len(before) == 0 || len(after) == 0 {
		return nil
	}
	place := func(d Module) string { return joinNonEmpty("/", d.RedfishPath, d.Bank, d.Slot) }
	banksDiffer := func(a, b Module) bool { return knownAndDifferent(a.Bank, b.Bank) }
	m := &matching[Module]{removed: before, added: after}
	m.pairBy(func(d Module) string { return place(d) + "/" + d.Serial }, nil)
	m.pairBy(func(d Module) string { return d.Serial }, nil)
	m.pairBy(place, nil)
	m.pairBy(func(d Module) string { return d.RedfishPath }, nil)
	m.pairBy(func(d Module) string { return d.Slot }, banksDiffer)
	// A firmware update may rename the slots. What is left and has no serial to differ in is the same module.
	m.pairBy(func(d Module) string { return fmt.Sprint(d.SizeMB) }, func(a, b Module) bool { return knownAndDifferent(a.Serial, b.Serial) })
	for action, d := range m.unpaired {
		if d.SizeMB > 0 { // else it may be an empty slot
			changes = append(changes, addedOrRemoved(PartMemory, action, "memory module", d.Name, InGiB(d.SizeMB)+" GiB"))
		}
	}
	for _, pair := range m.pairs {
		old := pair.old
		now := pair.now
		if knownAndDifferent(old.SizeMB, now.SizeMB) {
			changes = append(changes, memoryChange(old.Name, "memory module "+old.Name, old.SizeMB, now.SizeMB))
		} else {
			changes = append(changes, textChange(PartMemory, old.Name, "memory module "+old.Name+" replaced: serial", old.Serial, now.Serial)...)
		}
	}
	return sortChanges(changes)
}
