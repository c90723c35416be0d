package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/platform/jsondoc"
)

// Module is a memory module, with its values in comparable form. Unknown ones are empty.
type Module struct {
	MemoryModule
	// Name is the slot, after its bank where the slot's name may not be the only one of its kind.
	Name string
}

// Modules returns the memory modules, from the inventory or else from the dmi-decode collector.
func (r *Report) Modules() []Module {
	var modules []Module
	for _, m := range r.Inventory.Memory.Modules {
		// The list leaves out the empty slots, which may have the same name.
		modules = append(modules, newModule(m, true))
	}
	if len(modules) > 0 {
		return modules
	}
	return r.dmiModules()
}

// MemorySpeed returns the speed of the slowest module, such as 3200 MT/s, or "" if one does not tell.
func (r *Report) MemorySpeed() string {
	modules := r.Modules()
	if len(modules) == 0 || !r.Complete(ListModules) {
		return ""
	}
	slowest := slices.MinFunc(modules, func(a, b Module) int { return cmp.Compare(a.SpeedMTs, b.SpeedMTs) })
	if slowest.SpeedMTs == 0 {
		return ""
	}
	return fmt.Sprintf("%d MT/s", slowest.SpeedMTs)
}

func newModule(m MemoryModule, nameBank bool) Module {
	m.Slot = KnownPlace(m.Slot)
	m.Bank = KnownPlace(m.Bank)
	m.Serial = Known(m.Serial)
	name := m.Slot
	if nameBank && !strings.Contains(m.Slot, m.Bank) {
		name = joinNonEmpty(" ", m.Bank, m.Slot)
	}
	return Module{MemoryModule: m, Name: cmp.Or(name, m.Serial, m.RedfishPath, "in an unnamed slot")}
}

// KnownPlace is Known for slots and banks, which may be numbered from 0.
func KnownPlace(text string) string {
	if strings.TrimSpace(text) == "0" {
		return "0"
	}
	return Known(text)
}

var (
	mebibytesPer = map[string]int64{"MB": 1, "MiB": 1, "GB": 1 << 10, "GiB": 1 << 10, "TB": 1 << 20, "TiB": 1 << 20}
	emptySizes   = []string{"no module installed", "not installed", "0 mb", "0 gb"}
)

func (r *Report) dmiModules() (modules []Module) {
	devices, _ := jsondoc.Pointer{"dmi", "memory", "devices"}.Get(r.Extras)
	list, _ := devices.([]any)
	var filled []MemoryModule
	slotsByName := map[string]int{}
	for _, item := range list[:min(len(list), maxListLength)] {
		device, _ := item.(jsondoc.Object)
		text := func(key string) string {
			value, _ := asText(device[key])
			return strings.TrimSpace(value)
		}
		slotsByName[text("Locator")]++
		if device == nil || slices.Contains(emptySizes, normalize(text("Size"))) {
			continue
		}
		number, unit, _ := strings.Cut(text("Size"), " ")
		amount, _ := asWhole(number)
		filled = append(filled, MemoryModule{
			Slot:   text("Locator"),
			Bank:   text("Bank Locator"),
			Serial: text("Serial Number"),
			SizeMB: min(amount, 1<<30) * mebibytesPer[unit],
		})
	}
	for _, m := range filled {
		modules = append(modules, newModule(m, slotsByName[m.Slot] > 1 || KnownPlace(m.Slot) == ""))
	}
	return modules
}
