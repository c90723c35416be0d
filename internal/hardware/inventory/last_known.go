package inventory

import "slices"

// A part that could not be read shows as no change. If it has gone by the next reading, then
// a comparison of those two would show none either. So the gap is filled from an earlier one.

var comparedLists = []string{ListProcessors, ListModules, ListDisks, ListInterfaces, ListGPUs, ListPCIDevices}

// HasGaps reports whether something that Diff compares could not be read.
func (r *Report) HasGaps() bool {
	return slices.ContainsFunc(comparedLists, func(list string) bool { return !r.Complete(list) })
}

// FilledFrom returns the report with what it could not read as an earlier one had it, for Diff.
// Its Document stays as it was received.
func (r *Report) FilledFrom(earlier *Report) *Report {
	filled := *r
	filled.Unread = nil
	g := gaps{later: r, earlier: earlier, left: &filled.Unread}
	now, then := &filled.Inventory, earlier.Inventory
	now.Memory.Modules = fill(g, ListModules, now.Memory.Modules, then.Memory.Modules, func(m MemoryModule) string { return m.RedfishPath })
	now.Disks = fill(g, ListDisks, now.Disks, then.Disks, func(d Disk) string { return d.RedfishPath })
	now.Interfaces = fill(g, ListInterfaces, now.Interfaces, then.Interfaces, func(i Interface) string { return i.RedfishPath })
	now.GPUs = fill(g, ListGPUs, now.GPUs, then.GPUs, func(gpu GPU) string { return gpu.RedfishPath })
	filled.PCIDevices = fill(g, ListPCIDevices, r.PCIDevices, earlier.PCIDevices, func(d PCIDevice) string { return d.RedfishPath })
	if !r.Complete(ListModules) {
		now.Memory.PhysicalMB = then.Memory.PhysicalMB
	}
	if !r.Complete(ListProcessors) {
		now.CPU = then.CPU
		filled.Unread = append(filled.Unread, earlier.unreadOf(ListProcessors)...)
	}
	return &filled
}

func (r *Report) unreadOf(list string) []Unread {
	return slices.DeleteFunc(slices.Clone(r.Unread), func(u Unread) bool { return u.List != list })
}

// gaps are two reports, and what neither could read.
type gaps struct {
	later, earlier *Report
	left           *[]Unread
}

// fill returns one list of the later report with its unread parts from the earlier one.
func fill[T any](g gaps, list string, later, earlier []T, pathOf func(T) string) []T {
	unread := g.later.unreadOf(list)
	unreadEarlier := g.earlier.unreadOf(list)
	if slices.ContainsFunc(unread, func(u Unread) bool { return u.Whole }) {
		*g.left = append(*g.left, unreadEarlier...)
		return earlier
	}
	parts := slices.Clone(later)
	for _, u := range unread {
		if i := slices.IndexFunc(earlier, func(part T) bool { return pathOf(part) == u.Path }); i >= 0 {
			parts = append(parts, earlier[i])
			continue
		}
		// The earlier report does not know the part either, so it stays unknown.
		*g.left = append(*g.left, u)
	}
	return parts
}
