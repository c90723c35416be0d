package pxefilter

import "slices"

// pageSize is how many known MACs one write or repair takes on. The driver learns no new end of the lease meanwhile.
const pageSize = 10_000

// pages has the known MACs of each chain that drops them. A MAC stays on its page, so each page can be written alone.
type pages [][]string

// pageChange says what to write of one page.
type pageChange struct {
	// rewrite empties the chain first, or creates it.
	rewrite bool
	macs    []string
}

// update returns the pages after a change of the known MACs, and what to write of each. Both lists of MACs are sorted.
func (p pages) update(before, after []string) (pages, []pageChange) {
	added, removed := difference(before, after)
	next := slices.Clone(p)
	changes := make([]pageChange, len(p))
	isRemoved := func(mac string) bool { return removed[mac] }
	for i, page := range p {
		if len(removed) > 0 && slices.ContainsFunc(page, isRemoved) {
			next[i] = slices.DeleteFunc(slices.Clone(page), isRemoved)
			changes[i] = pageChange{rewrite: true, macs: next[i]}
		}
	}
	// Inspections keep adding ports, and appending a few is far quicker than writing a page.
	for i := 0; len(added) > 0; i++ {
		if i == len(next) {
			next = append(next, nil)
			changes = append(changes, pageChange{rewrite: true})
		}
		fitting := added[:min(len(added), pageSize-len(next[i]))]
		added = added[len(fitting):]
		if len(fitting) > 0 {
			next[i] = slices.Concat(next[i], fitting)
			changes[i].macs = slices.Concat(changes[i].macs, fitting)
		}
	}
	return next, changes
}

// everything returns the changes that write every page.
func (p pages) everything() []pageChange {
	changes := make([]pageChange, len(p))
	for i, page := range p {
		changes[i] = pageChange{rewrite: true, macs: page}
	}
	return changes
}

// difference compares two sorted lists.
func difference(before, after []string) (added []string, removed map[string]bool) {
	removed = map[string]bool{}
	for len(before) > 0 || len(after) > 0 {
		switch {
		case len(after) == 0 || len(before) > 0 && before[0] < after[0]:
			removed[before[0]] = true
			before = before[1:]
		case len(before) == 0 || after[0] < before[0]:
			added = append(added, after[0])
			after = after[1:]
		default:
			before = before[1:]
			after = after[1:]
		}
	}
	return added, removed
}
