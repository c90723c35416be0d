package fleet

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/hardware/inventory"
)

// slotsOf returns the size of the module in each slot, or nil if the report does not name them all.
func slotsOf(r *inventory.Report) map[string]int64 {
	all := knownModules(r)
	if len(all) == 0 || len(all) > maxModules {
		return nil
	}
	slots := map[string]int64{}
	for _, m := range all {
		name := printable(m.Name)
		if m.Slot == "" || slots[name] != 0 {
			return nil
		}
		slots[name] = m.SizeMB
	}
	return slots
}

// usualSlots returns the modules of a server that has the group's usual ones, or nil if no layout has a majority.
func usualSlots(group []Server) map[string]int64 {
	// One pass of Boyer and Moore's vote finds the only possible majority, and a second checks it.
	var candidate map[string]int64
	lead, known, agreeing := 0, 0, 0
	for _, s := range group {
		switch {
		case s.Facts.Modules == nil:
			continue
		case lead == 0:
			candidate = s.Facts.Modules
			lead = 1
		case maps.Equal(candidate, s.Facts.Modules):
			lead++
		default:
			lead--
		}
		known++
	}
	for _, s := range group {
		if maps.Equal(candidate, s.Facts.Modules) {
			agreeing++
		}
	}
	if 2*agreeing <= known {
		return nil
	}
	return candidate
}

// describeOddSlots names the slots that differ from the usual ones, as in "A2 is empty, B1 has 16 GiB".
func describeOddSlots(slots, usual map[string]int64) string {
	if slots == nil || usual == nil {
		return ""
	}
	either := maps.Clone(usual)
	maps.Copy(either, slots)
	var odd []string
	for _, name := range slices.Sorted(maps.Keys(either)) {
		switch size := slots[name]; size {
		case usual[name]:
		case 0:
			odd = append(odd, name+" is empty")
		default:
			odd = append(odd, fmt.Sprintf("%s has %s GiB", name, inventory.InGiB(size)))
		}
	}
	return printable(strings.Join(odd, ", "))
}
