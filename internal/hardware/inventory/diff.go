package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Part is a kind of hardware, or of setting, that can change.
type Part string

// The parts, in the order in which Diff lists them.
const (
	PartSystem    Part = "system"
	PartFirmware  Part = "firmware"
	PartCPU       Part = "cpu"
	PartMemory    Part = "memory"
	PartDisk      Part = "disk"
	PartNIC       Part = "nic"
	PartLink      Part = "link"
	PartPCIDevice Part = "pci_device"
)

// Action says what happened to a part.
type Action string

// The actions.
const (
	Added   Action = "added"
	Removed Action = "removed"
	Changed Action = "changed"
)

// Change is one difference between two inspections. Its JSON is public: the API and policies show it.
type Change struct {
	Part    Part   `json:"part"`
	ID      string `json:"id"` // a serial, MAC, slot or PCI address, or the name of a value such as physical_mb
	Action  Action `json:"action"`
	Before  any    `json:"before"` // text or a whole number; null if the part was added
	After   any    `json:"after"`  // likewise; null if it was removed
	Lost    bool   `json:"lost"`   // hardware has gone or shrunk
	Summary string `json:"summary"`
}

const (
	maxFactLength = 200
	maxCandidates = 128 // that one part is compared with, lest a made-up report take quadratic time
)

// Diff lists what changed in the machine. Order, device names, IP addresses and clock
// speed are no change, and neither is anything that one of the reports does not know.
func Diff(before, after *Report) []Change {
	if before == nil || after == nil {
		return []Change{}
	}
	disks, nics := diffDisks(before, after), diffNICs(before, after)
	changes := slices.Concat(
		diffSystem(before, after), diffCPU(before.Inventory.CPU, after.Inventory.CPU), diffMemory(before, after),
		disks.changes, nics.changes,
		diffPCI(before.PCIDevices, after.PCIDevices, append(disks.cards, nics.cards...)))
	for i, c := range changes {
		c.ID, c.Summary = Excerpt(c.ID, maxFactLength), Excerpt(c.Summary, 3*maxFactLength)
		c.Before, c.After = showable(c.Before), showable(c.After)
		changes[i] = c
	}
	return orEmpty(changes)
}

func showable(value any) any {
	if text, ok := value.(string); ok {
		return Excerpt(text, maxFactLength)
	}
	return value
}

func diffSystem(before, after *Report) []Change {
	old, now := before.Inventory, after.Inventory
	return slices.Concat(
		textChange(PartSystem, "product_name", "model", old.SystemVendor.Model(), now.SystemVendor.Model()),
		textChange(PartSystem, "serial_number", "serial number", old.SystemVendor.SerialNumber, now.SystemVendor.SerialNumber),
		textChange(PartSystem, "bmc_mac", "BMC MAC", usableMAC(old.BMCMAC), usableMAC(now.BMCMAC)),
		textChange(PartFirmware, "version", "BIOS", before.BIOSVersion(), after.BIOSVersion()),
		textChange(PartFirmware, "boot_mode", "boot mode", old.Boot.CurrentBootMode, now.Boot.CurrentBootMode))
}

func diffCPU(old, now CPU) []Change {
	count := countChange(PartCPU, "count", "logical CPUs", old.Count, now.Count)
	if count == nil {
		count = countChange(PartCPU, "socket_count", "CPU sockets", old.SocketCount, now.SocketCount)
	}
	return slices.Concat(
		textChange(PartCPU, "architecture", "architecture", old.Architecture, now.Architecture),
		textChange(PartCPU, "model_name", "CPU", old.ModelName, now.ModelName), count)
}

// textChange returns one change if both values are known and differ, or else none.
func textChange(part Part, id, label, old, now string) []Change {
	if old, now = Known(old), Known(now); !contradict(fold(old), fold(now)) {
		return nil
	}
	return []Change{{Part: part, ID: id, Action: Changed, Before: old, After: now, Summary: fmt.Sprintf("%s %s → %s", label, old, now)}}
}

func countChange(part Part, id, label string, old, now int) []Change {
	if !contradict(old, now) {
		return nil
	}
	return []Change{{Part: part, ID: id, Action: Changed, Before: old, After: now, Lost: now < old, Summary: fmt.Sprintf("%s %d → %d", label, old, now)}}
}

// presence describes a part that was added or removed.
func presence(part Part, action Action, label, id, description string) Change {
	c := Change{Part: part, ID: id, Action: action, Lost: action == Removed, Summary: fmt.Sprintf("%s %s %s", label, id, action)}
	if description != "" {
		c.Summary += " (" + description + ")"
	}
	if action == Removed {
		c.Before = description
	} else {
		c.After = description
	}
	return c
}

// contradict reports whether two values are both known and differ.
func contradict[T comparable](a, b T) bool {
	var unknown T
	return a != unknown && b != unknown && a != b
}

func fold(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// words joins those that are not empty.
func words(separator string, list ...string) string {
	return strings.Join(slices.DeleteFunc(list, func(word string) bool { return word == "" }), separator)
}

func sorted(changes []Change) []Change {
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(b.Action, a.Action), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Summary, b.Summary))
	})
	return changes
}

// matching pairs the parts of two reports, by the surest signs first.
type matching[T any] struct {
	removed, added []T // those still unpaired
	pairs          [][2]T
}

// by pairs the parts that have the same non-empty key, unless they are told apart by differ.
func (m *matching[T]) by(key func(T) string, differ func(old, now T) bool) {
	candidates := map[string][]int{}
	for i, part := range m.added {
		if k := key(part); k != "" {
			candidates[k] = append(candidates[k], i)
		}
	}
	taken := make([]bool, len(m.added))
	var removed, added []T
	for _, old := range m.removed {
		k := key(old)
		indexes := candidates[k]
		at := slices.IndexFunc(indexes[:min(len(indexes), maxCandidates)], func(i int) bool { return differ == nil || !differ(old, m.added[i]) })
		if at < 0 {
			removed = append(removed, old)
			continue
		}
		taken[indexes[at]] = true
		m.pairs = append(m.pairs, [2]T{old, m.added[indexes[at]]})
		candidates[k] = slices.Delete(indexes, at, at+1)
	}
	for i, part := range m.added {
		if !taken[i] {
			added = append(added, part)
		}
	}
	m.removed, m.added = removed, added
}

// unpaired yields the parts that were removed, then those that were added.
func (m *matching[T]) unpaired(yield func(Action, T) bool) {
	for i, part := range slices.Concat(m.removed, m.added) {
		action := Added
		if i < len(m.removed) {
			action = Removed
		}
		if !yield(action, part) {
			return
		}
	}
}

// anything is the key that lets every part be compared with every other.
func anything[T any](T) string { return "*" }
