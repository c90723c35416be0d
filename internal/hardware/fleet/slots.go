package fleet

import (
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

// cardsOf returns what is in each PCI slot, for the aspects that count such parts, or nil if the report names no slot.
func cardsOf(r *inventory.Report) map[string]map[string]string {
	if !r.Complete(inventory.ListPCIDevices) {
		return nil
	}
	cards := map[string]map[string]string{disksAspect: {}, nicsAspect: {}, cardsAspect: {}}
	named := 0
	for _, device := range r.PCIDevices {
		slot := printable(device.Slot)
		if slot == "" {
			continue
		}
		named++
		switch {
		case isCard(device):
			cards[cardsAspect][slot] = printable(device.Kind() + " " + device.Model())
		case device.HasClass("0108"):
			cards[disksAspect][slot] = "an NVMe drive"
		case device.HasClass("02"):
			cards[nicsAspect][slot] = "a NIC"
		}
	}
	if named == 0 || len(cards[cardsAspect])+len(cards[disksAspect])+len(cards[nicsAspect]) > maxCards {
		return nil
	}
	return cards
}

// usualCards is usualSlots for each aspect of Facts.Cards.
func usualCards(group []Server) map[string]map[string]string {
	usual := map[string]map[string]string{}
	for _, aspect := range []string{disksAspect, nicsAspect, cardsAspect} {
		usual[aspect] = usualSlots(group, func(f Facts) map[string]string { return f.Cards[aspect] })
	}
	return usual
}

// usualSlots returns what most servers of the group have in each slot, or nil if no layout has a majority.
func usualSlots[V comparable](group []Server, layoutOf func(Facts) map[string]V) map[string]V {
	// One pass of Boyer and Moore's vote finds the only possible majority, and a second checks it.
	var candidate map[string]V
	lead, known, agreeing := 0, 0, 0
	for _, s := range group {
		switch {
		case layoutOf(s.Facts) == nil:
			continue
		case lead == 0:
			candidate = layoutOf(s.Facts)
			lead = 1
		case maps.Equal(candidate, layoutOf(s.Facts)):
			lead++
		default:
			lead--
		}
		known++
	}
	for _, s := range group {
		if layout := layoutOf(s.Facts); layout != nil && maps.Equal(candidate, layout) {
			agreeing++
		}
	}
	if 2*agreeing <= known {
		return nil
	}
	return candidate
}

// describeOddSlots names the slots that differ from the usual ones, as in "A2 is empty, B1 has 16 GiB".
func describeOddSlots[V comparable](slots, usual map[string]V, describe func(V) string) string {
	if slots == nil || usual == nil {
		return ""
	}
	either := maps.Clone(usual)
	maps.Copy(either, slots)
	var odd []string
	var empty V
	for _, name := range slices.Sorted(maps.Keys(either)) {
		switch content := slots[name]; content {
		case usual[name]:
		case empty:
			odd = append(odd, name+" is empty")
		default:
			odd = append(odd, name+" has "+describe(content))
		}
	}
	return printable(strings.Join(odd, ", "))
}
