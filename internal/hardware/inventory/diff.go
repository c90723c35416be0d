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
	PartGPU       Part = "gpu"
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

// maxFactLength limits each value that a Change quotes from a report.
const maxFactLength = 200

// Diff lists what changed in the machine. Order, device names, IP addresses and clock
// speed are no change, and neither is anything that one of the reports does not know.
func Diff(before, after *Report) []Change {
	if before == nil || after == nil {
		return []Change{}
	}
	before, after = before.without(after.Unread), after.without(before.Unread)
	disks := diffDisks(before, after)
	nics := diffNICs(before, after)
	gpus := diffGPUs(before.Inventory.GPUs, after.Inventory.GPUs)
	changes := slices.Concat(
		diffSystem(before, after),
		disks.firmware,
		nics.firmware,
		diffCPU(before, after),
		diffMemory(before, after),
		textChange(PartMemory, "speed", "memory speed", before.MemorySpeed(), after.MemorySpeed()),
		disks.changes,
		nics.changes,
		gpus.changes,
		diffPCI(before.PCIDevices, after.PCIDevices, slices.Concat(disks.cards, nics.cards, gpus.cards)),
	)
	for i, c := range changes {
		c.ID = Excerpt(c.ID, maxFactLength)
		c.Summary = Excerpt(c.Summary, 3*maxFactLength)
		c.Before = excerptIfText(c.Before)
		c.After = excerptIfText(c.After)
		changes[i] = c
	}
	return orEmpty(changes)
}

func excerptIfText(value any) any {
	if text, ok := value.(string); ok {
		return Excerpt(text, maxFactLength)
	}
	return value
}

func diffSystem(before, after *Report) []Change {
	old := before.Inventory
	now := after.Inventory
	return slices.Concat(
		textChange(PartSystem, "product_name", "model", old.SystemVendor.Model(), now.SystemVendor.Model()),
		textChange(PartSystem, "serial_number", "serial number", old.SystemVendor.SerialNumber, now.SystemVendor.SerialNumber),
		textChange(PartSystem, "bmc_mac", "BMC MAC", usableMAC(old.BMCMAC), usableMAC(now.BMCMAC)),
		textChange(PartFirmware, "version", "BIOS", before.BIOSVersion(), after.BIOSVersion()),
		textChange(PartFirmware, "boot_mode", "boot mode", old.Boot.CurrentBootMode, now.Boot.CurrentBootMode),
		textChange(PartFirmware, "bmc_version", "BMC firmware", before.BMCFirmware(), after.BMCFirmware()),
		textChange(PartFirmware, "secure_boot", "Secure Boot", before.SecureBoot(), after.SecureBoot()),
		textChange(PartFirmware, "tpm", "TPM", old.TPM.Describe(), now.TPM.Describe()))
}

func diffCPU(before, after *Report) []Change {
	old := before.Inventory.CPU
	now := after.Inventory.CPU
	count := countChange(PartCPU, "count", "logical CPUs", before.CPUCount(), after.CPUCount())
	if count == nil && before.Complete(ListProcessors) && after.Complete(ListProcessors) {
		count = countChange(PartCPU, "socket_count", "CPU sockets", old.SocketCount, now.SocketCount)
	}
	nodes := countChange(PartCPU, "numa_nodes", "NUMA nodes", len(before.NUMA.Nodes()), len(after.NUMA.Nodes()))
	for i := range nodes {
		nodes[i].Lost = false // It is a setting of the firmware. A lost processor shows in the count.
	}
	return slices.Concat(
		textChange(PartCPU, "architecture", "architecture", old.Architecture, now.Architecture),
		textChange(PartCPU, "model_name", "CPU", old.ModelName, now.ModelName), count, nodes)
}

// textChange returns one change if both values are known and differ, or else none.
func textChange(part Part, id, label, old, now string) []Change {
	old = Known(old)
	now = Known(now)
	if !knownAndDifferent(normalize(old), normalize(now)) {
		return nil
	}
	return []Change{{
		Part:    part,
		ID:      id,
		Action:  Changed,
		Before:  old,
		After:   now,
		Summary: fmt.Sprintf("%s %s → %s", label, old, now),
	}}
}

func countChange(part Part, id, label string, old, now int) []Change {
	if !knownAndDifferent(old, now) {
		return nil
	}
	return []Change{{
		Part:    part,
		ID:      id,
		Action:  Changed,
		Before:  old,
		After:   now,
		Lost:    now < old,
		Summary: fmt.Sprintf("%s %d → %d", label, old, now),
	}}
}

// addedOrRemoved describes a part that was added or removed.
func addedOrRemoved(part Part, action Action, label, id, description string) Change {
	c := Change{
		Part:    part,
		ID:      id,
		Action:  action,
		Lost:    action == Removed,
		Summary: fmt.Sprintf("%s %s %s", label, id, action),
	}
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

// inSlot adds the slot of the changed part to the summary, if that is known.
func (c Change) inSlot(slot string) Change {
	if slot != "" && slot != c.ID {
		c.Summary += " [" + slot + "]"
	}
	return c
}

// knownAndDifferent reports whether two values are both known and differ.
func knownAndDifferent[T comparable](a, b T) bool {
	var unknown T
	return a != unknown && b != unknown && a != b
}

func normalize(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// joinNonEmpty joins the words that are not empty.
func joinNonEmpty(separator string, list ...string) string {
	return strings.Join(slices.DeleteFunc(list, func(word string) bool { return word == "" }), separator)
}

func sortChanges(changes []Change) []Change {
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(b.Action, a.Action), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Summary, b.Summary))
	})
	return changes
}
