package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"muster/internal/hardware/inventory"
)

// Outliers lists the servers that differ from the others of their model.
type Outliers struct {
	Outliers []Outlier `json:"outliers"`
	Nodes    int       `json:"nodes"`    // those with an inventory
	Compared int       `json:"compared"` // those among them whose model is known and has enough servers
}

// Outlier is a server that differs from most others of its model.
type Outlier struct {
	Node        string       `json:"node"`
	UUID        string       `json:"uuid"`
	Model       string       `json:"model"`
	Differences []Difference `json:"differences"`
}

// Difference is one aspect in which an outlier differs.
type Difference struct {
	Aspect   string `json:"aspect"`
	Value    string `json:"value"`
	Majority string `json:"majority"`        // the value that most have
	Agreeing int    `json:"agreeing"`        // how many have it
	Of       int    `json:"of"`              // of how many whose value is known
	Slots    string `json:"slots,omitempty"` // the slots or parts that differ
	Summary  string `json:"summary"`
}

// smallestGroup is the fewest servers among which one can differ from a majority.
const smallestGroup = 3

// FindOutliers compares the servers of each model. A value that a report did not
// know makes no outlier, and neither does an aspect on which no more than half agree.
func FindOutliers(servers []Server) Outliers {
	result := Outliers{Outliers: []Outlier{}, Nodes: len(servers)}
	type kind struct {
		model   string
		fromBMC bool // A BMC and a ramdisk see one machine differently.
	}
	groups := map[kind][]Server{}
	for _, s := range servers {
		key := kind{model: s.Facts.Model, fromBMC: s.FromBMC}
		groups[key] = append(groups[key], s)
	}
	var comparing sync.WaitGroup
	var adding sync.Mutex
	for key, group := range groups {
		if key.model == "" || len(group) < smallestGroup {
			continue
		}
		result.Compared += len(group)
		comparing.Go(func() {
			found := outliersOf(group)
			adding.Lock()
			defer adding.Unlock()
			result.Outliers = append(result.Outliers, found...)
		})
	}
	comparing.Wait()
	slices.SortFunc(result.Outliers, func(a, b Outlier) int {
		return cmp.Or(cmp.Compare(a.Model, b.Model), cmp.Compare(a.Node, b.Node), cmp.Compare(a.UUID, b.UUID))
	})
	return result
}

func outliersOf(group []Server) (outliers []Outlier) {
	differences := map[string][]Difference{} // by UUID
	for _, a := range aspects {
		for _, peers := range comparableIn(group, a.name) {
			usual := majority(peers, a.name, func(f Facts) string { return f.Aspect(a.name) })
			for _, s := range peers {
				if d, differs := usual.against(a.label, s.Facts.Aspect(a.name)); differs {
					differences[s.UUID] = append(differences[s.UUID], d)
				}
			}
		}
	}
	addFirmwareDifferences(differences, group)
	modules := usualSlots(group, func(f Facts) map[string]int64 { return f.Modules })
	cards := usualCards(group)
	for _, s := range group {
		if found := differences[s.UUID]; found != nil {
			found = nameModules(found, s.Facts.Modules, modules)
			for i, d := range found {
				found[i] = d.inSlots(describeOddSlots(s.Facts.Cards[d.Aspect], cards[d.Aspect], func(card string) string { return card }))
			}
			outliers = append(outliers, Outlier{Node: s.Label, UUID: s.UUID, Model: s.Facts.Model, Differences: found})
		}
	}
	return outliers
}

// against completes a majority with one server's value, and reports whether both are known and differ.
func (d Difference) against(label, value string) (Difference, bool) {
	if d.Majority == "" || value == "" || value == d.Majority {
		return d, false
	}
	d.Value = value
	d.Summary = fmt.Sprintf("%s: %s, where %d of %d have %s", label, value, d.Agreeing, d.Of, d.Majority)
	return d, true
}

// inSlots names the slots that differ, if they are known.
func (d Difference) inSlots(slots string) Difference {
	if slots != "" {
		d.Slots = slots
		d.Summary += " (" + slots + ")"
	}
	return d
}

// comparableIn splits a group into the servers whose values of an aspect mean the same. Facts that the
// first release stored are compared only with each other, if the model has parts that it counted wrongly.
func comparableIn(group []Server, aspect string) [][]Server {
	if !slices.ContainsFunc(group, func(s Server) bool { return s.Facts.Recounted[aspect] != "" }) {
		return [][]Server{group}
	}
	var old, current []Server
	for _, s := range group {
		if s.Facts.Format == 0 {
			old = append(old, s)
		} else {
			current = append(current, s)
		}
	}
	return [][]Server{old, current}
}

// nameModules leaves one difference in memory, the amount if that differs, and names the odd slots in it.
func nameModules(differences []Difference, slots, usual map[string]int64) []Difference {
	isAboutMemory := func(d Difference) bool { return d.Aspect == memoryAspect || d.Aspect == modulesAspect }
	i := slices.IndexFunc(differences, isAboutMemory)
	if i < 0 {
		return differences
	}
	differences[i] = differences[i].inSlots(describeOddSlots(slots, usual, func(size int64) string { return inventory.InGiB(size) + " GiB" }))
	return append(differences[:i+1], slices.DeleteFunc(differences[i+1:], isAboutMemory)...)
}

// majority finds the value that more than half of the known values share. It leaves Majority empty if there is none.
func majority(group []Server, aspect string, valueOf func(Facts) string) Difference {
	result := Difference{Aspect: aspect}
	counts := map[string]int{}
	for _, s := range group {
		if value := valueOf(s.Facts); value != "" {
			counts[value]++
			result.Of++
		}
	}
	for value, n := range counts {
		if 2*n > result.Of {
			result.Majority = value
			result.Agreeing = n
		}
	}
	return result
}
