package inventory

import "slices"

// Unread is a resource that a BMC failed to show, or a collector of the ramdisk that failed. What it holds is unknown, not absent.
type Unread struct {
	// List names what the resource would have added to: one of the List constants, or another word.
	List string `json:"list"`
	Path string `json:"path"` // from a ramdisk, the part's name or nothing
	// Whole says that the resource leads to parts and is not one itself, so any part of the list may be missing.
	Whole  bool   `json:"whole"`
	Reason string `json:"reason"`
}

// The lists of parts that hooks, Diff and outliers use.
const (
	ListProcessors = "processors"
	ListModules    = "memory"
	ListDisks      = "disks"
	ListInterfaces = "interfaces"
	ListGPUs       = "gpus"
	ListPCIDevices = "pci_devices"
)

// Complete reports whether everything that leads to the parts of a list could be read.
func (r *Report) Complete(list string) bool {
	return !slices.ContainsFunc(r.Unread, func(u Unread) bool { return u.List == list })
}

// MemoryMB returns the installed memory in MiB. It is 0, for unknown, if a module may be missing from the sum.
func (r *Report) MemoryMB() int64 {
	if !r.Complete(ListModules) {
		return 0
	}
	return r.Inventory.Memory.PhysicalMB
}

// CPUCount returns the number of logical CPUs. It is 0, for unknown, if a processor may be missing from the sum.
func (r *Report) CPUCount() int {
	if !r.Complete(ListProcessors) {
		return 0
	}
	return r.Inventory.CPU.Count
}

// without returns the report less the parts that another one could not read, so that the two can be compared.
func (r *Report) without(unread []Unread) *Report {
	if len(unread) == 0 {
		return r
	}
	less := *r
	parts := &less.Inventory
	parts.Memory.Modules = readable(parts.Memory.Modules, unread, ListModules, func(m MemoryModule) string { return m.RedfishPath })
	parts.Disks = readable(parts.Disks, unread, ListDisks, func(d Disk) string { return d.RedfishPath })
	parts.Interfaces = readable(parts.Interfaces, unread, ListInterfaces, func(i Interface) string { return i.RedfishPath })
	parts.GPUs = readable(parts.GPUs, unread, ListGPUs, func(g GPU) string { return g.RedfishPath })
	less.PCIDevices = readable(less.PCIDevices, unread, ListPCIDevices, func(d PCIDevice) string { return d.RedfishPath })
	return &less
}

// readable returns the parts that are not among the unread ones. Nil stands for a list that is not known at all.
func readable[T any](parts []T, unread []Unread, list string, pathOf func(T) string) []T {
	paths := map[string]bool{}
	for _, u := range unread {
		if u.List != list {
			continue
		}
		if u.Whole {
			return nil
		}
		paths[u.Path] = true
	}
	return slices.DeleteFunc(slices.Clone(parts), func(part T) bool { return paths[pathOf(part)] })
}
