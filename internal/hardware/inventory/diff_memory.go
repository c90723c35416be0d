package inventory

import (
	"cmp"
	"fmt"
	"strings"

	"muster/internal/platform/jsondoc"
)

// module is a memory module, from the inventory or else from the dmi-decode collector.
type module struct {
	slot, serial string
	mebibytes    int64 // 0 if unknown
}

var mebibytesPer = map[string]int64{"MB": 1, "MiB": 1, "GB": 1 << 10, "GiB": 1 << 10, "TB": 1 << 20, "TiB": 1 << 20}

func modulesOf(r *Report) (modules []module) {
	for _, m := range r.Inventory.Memory.Modules {
		modules = append(modules, module{slot: Known(m.Slot), serial: Known(m.Serial), mebibytes: m.SizeMB})
	}
	if len(modules) > 0 {
		return modules
	}
	devices, _ := jsondoc.Pointer{"dmi", "memory", "devices"}.Get(r.Extras)
	list, _ := devices.([]any)
	for _, item := range list[:min(len(list), maxListLength)] {
		device, _ := item.(jsondoc.Object)
		size := knownText(device["Size"])
		if device == nil || strings.EqualFold(size, "No Module Installed") {
			continue
		}
		number, unit, _ := strings.Cut(size, " ")
		amount, _ := asWhole(number)
		modules = append(modules, module{
			slot:      knownText(device["Locator"]),
			serial:    knownText(device["Serial Number"]),
			mebibytes: min(amount, 1<<30) * mebibytesPer[unit],
		})
	}
	return modules
}

// diffMemory gives one change if the amount differs, naming the modules that caused it, and otherwise one for each module.
func diffMemory(before, after *Report) []Change {
	old := before.Inventory.Memory
	now := after.Inventory.Memory
	oldModules := modulesOf(before)
	newModules := modulesOf(after)
	modules := diffModules(oldModules, newModules)
	switch {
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

func diffModules(before, after []module) (changes []Change) {
	if len(before) == 0 || len(after) == 0 {
		return nil
	}
	m := &matching[module]{removed: before, added: after}
	m.pairBy(func(d module) string { return d.slot + "/" + d.serial }, nil)
	m.pairBy(func(d module) string { return d.serial }, nil)
	m.pairBy(func(d module) string { return d.slot }, nil)
	for action, d := range m.unpaired {
		if d.mebibytes > 0 { // else it may be an empty slot
			changes = append(changes, addedOrRemoved(PartMemory, action, "memory module", d.id(), InGiB(d.mebibytes)+" GiB"))
		}
	}
	for _, pair := range m.pairs {
		old := pair.old
		now := pair.now
		if knownAndDifferent(old.mebibytes, now.mebibytes) {
			changes = append(changes, memoryChange(old.id(), "memory module "+old.id(), old.mebibytes, now.mebibytes))
		} else {
			changes = append(changes, textChange(PartMemory, old.id(), "memory module "+old.id()+" replaced: serial", old.serial, now.serial)...)
		}
	}
	return sortChanges(changes)
}

func (d module) id() string { return cmp.Or(d.slot, d.serial, "in an unnamed slot") }
