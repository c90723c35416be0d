package fleet

import (
	"cmp"
	"fmt"
	"slices"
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
	Majority string `json:"majority"` // the value that most have
	Agreeing int    `json:"agreeing"` // how many have it
	Of       int    `json:"of"`       // of how many whose value is known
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
	for key, group := range groups {
		if key.model != "" && len(group) >= smallestGroup {
			result.Compared += len(group)
			result.Outliers = append(result.Outliers, outliersOf(group)...)
		}
	}
	slices.SortFunc(result.Outliers, func(a, b Outlier) int {
		return cmp.Or(cmp.Compare(a.Model, b.Model), cmp.Compare(a.Node, b.Node), cmp.Compare(a.UUID, b.UUID))
	})
	return result
}

func outliersOf(group []Server) (outliers []Outlier) {
	majorities := make([]Difference, len(aspects))
	for i, a := range aspects {
		majorities[i] = majority(group, a.name)
	}
	for _, s := range group {
		outlier := Outlier{Node: s.Label, UUID: s.UUID, Model: s.Facts.Model}
		for i, d := range majorities {
			d.Value = s.Facts.Aspects[d.Aspect]
			bothKnown := d.Majority != "" && d.Value != ""
			if bothKnown && d.Value != d.Majority {
				d.Summary = fmt.Sprintf("%s: %s, where %d of %d have %s", aspects[i].label, d.Value, d.Agreeing, d.Of, d.Majority)
				outlier.Differences = append(outlier.Differences, d)
			}
		}
		if outlier.Differences != nil {
			outliers = append(outliers, outlier)
		}
	}
	return outliers
}

// majority finds the value that more than half of the known values share. It leaves Majority empty if there is none.
func majority(group []Server, aspect string) Difference {
	result := Difference{Aspect: aspect}
	counts := map[string]int{}
	for _, s := range group {
		if value := s.Facts.Aspects[aspect]; value != "" {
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
