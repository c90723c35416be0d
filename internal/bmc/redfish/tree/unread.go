package tree

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/hardware/inventory"
)

// What an unread resource may have added to, besides the lists that inventory names.
const (
	listAdapters   = "network_adapters"
	listNeighbours = "lldp"
	listBoot       = "boot"
	listManager    = "manager"
	listFirmware   = "firmware"
	listHealth     = "health"
	listSupplies   = "power_supplies"
	listSecureBoot = "secure_boot"
)

// topic says what resources are read for.
type topic struct {
	lists []string // what is missing from the report if one cannot be read
	// isPart says that each resource is one entry of those lists, so that its failure hides no other.
	isPart bool
	levels int // of $expand, for a collection
}

// partsOf is the topic of resources that each make one entry.
func partsOf(lists ...string) topic { return topic{lists: lists, isPart: true, levels: 1} }

// leadingTo is the topic of resources that may make any number of entries.
func leadingTo(lists ...string) topic { return topic{lists: lists, levels: 1} }

func (t topic) whole() topic {
	t.isPart = false
	return t
}

func (t topic) expanded(levels int) topic {
	t.levels = levels
	return t
}

func (w *walk) noteUnreadLink(t topic, l link, err error) {
	at, badLink := w.resolve(l)
	if badLink != nil {
		t = t.whole() // There is no telling which part it stands for.
	}
	w.noteUnread(t, at.path, err.Error())
}

func (w *walk) noteUnread(t topic, path, reason string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, list := range t.lists {
		entry := inventory.Unread{List: list, Path: cmp.Or(path, w.request.System), Whole: !t.isPart, Reason: reason}
		if len(w.unread) >= maxResources {
			// One entry for the whole list stands for all further ones.
			entry = tooManyUnread(list, w.request.System)
			if slices.Contains(w.unread[maxResources:], entry) {
				continue
			}
		}
		w.unread = append(w.unread, entry)
	}
}

func tooManyUnread(list, path string) inventory.Unread {
	reason := fmt.Sprintf("more than %d resources could not be read", maxUnread)
	return inventory.Unread{List: list, Path: path, Whole: true, Reason: reason}
}

// unreadOf returns what is unread of a list so far, in order.
func (w *walk) unreadOf(list string) []inventory.Unread {
	w.mu.Lock()
	defer w.mu.Unlock()
	var entries []inventory.Unread
	for _, entry := range w.unread {
		if entry.List == list {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, func(a, b inventory.Unread) int {
		return cmp.Or(comparePaths(a.Path, b.Path), cmp.Compare(a.Reason, b.Reason), cmp.Compare(fmt.Sprint(a.Whole), fmt.Sprint(b.Whole)))
	})
	return slices.Compact(entries)
}

func (w *walk) isComplete(list string) bool { return len(w.unreadOf(list)) == 0 }

// inheritUnread is for a list that is filled from a second source. If something of the source list is unread,
// another reading may have listed the same parts by other paths, so none of them can be compared.
func (w *walk) inheritUnread(list, source string) {
	if entries := w.unreadOf(source); len(entries) > 0 {
		w.noteUnread(leadingTo(list), entries[0].Path, entries[0].Reason)
	}
}

// limited returns as much of a list as a report may hold.
func limited[T any](w *walk, list string, entries []T) []T {
	if len(entries) <= maxMembers {
		return entries
	}
	w.noteUnread(leadingTo(list), w.request.System, errTooManyMembers.Error())
	return entries[:maxMembers]
}

// listUnread is the report's list, once the walk is over.
func (w *walk) listUnread() []inventory.Unread {
	var lists []string
	for _, entry := range w.unread {
		lists = append(lists, entry.List)
	}
	slices.Sort(lists)
	var all []inventory.Unread
	for _, list := range slices.Compact(lists) {
		entries := w.unreadOf(list)
		if len(entries) > maxUnread {
			entries = append(entries[:maxUnread], tooManyUnread(list, w.request.System))
		}
		all = append(all, entries...)
	}
	for i, entry := range all {
		all[i].Path = inventory.Excerpt(entry.Path, 3*maxPathLength) // Escaping may triple a path.
		all[i].Reason = inventory.Excerpt(entry.Reason, maxTextLength)
	}
	return all
}

// warnings names what the report lacks.
func warnings(r report) []string {
	var untold []string
	for _, fact := range []struct {
		name string
		told bool
	}{
		{"the number of CPUs", r.Inventory.CPU.Count > 0},
		{"the CPU architecture", r.Inventory.CPU.Architecture != ""},
		{"the amount of memory", r.Inventory.Memory.PhysicalMB > 0},
		{"disks", len(r.Inventory.Disks) > 0},
		{"NICs", len(r.Inventory.Interfaces) > 0},
		{"the BIOS version", r.BMC.BIOSVersion != ""},
		{"health", r.BMC.Health != ""},
	} {
		if !fact.told {
			untold = append(untold, fact.name)
		}
	}
	var list inventory.Warnings
	if len(untold) > 0 {
		list.Addf("not measured, as the BMC does not tell: %s", strings.Join(untold, ", "))
	}
	for _, entry := range r.BMC.Unread {
		list.Addf("not measured: %s: %s", entry.Path, entry.Reason)
	}
	return list.List()
}
