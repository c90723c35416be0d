package dryrun

import (
	"slices"

	"muster/internal/node/finding"
	"muster/internal/node/summary"
)

// VerdictChange is how candidate policies would change a node's findings. From and To may be the same.
type VerdictChange struct {
	From    summary.Verdict   `json:"from"`
	To      summary.Verdict   `json:"to"`
	New     []finding.Finding `json:"new,omitempty"`
	Cleared []finding.Finding `json:"cleared,omitempty"`
	// NotMeasured is what would newly be asked of the node, and is not known of it.
	NotMeasured []finding.Gap `json:"not_measured,omitempty"`
}

// VerdictTotal counts the nodes that would go from one verdict to another.
type VerdictTotal struct {
	From  summary.Verdict `json:"from"`
	To    summary.Verdict `json:"to"`
	Nodes int             `json:"nodes"`
}

// verdictChange returns nil if nothing would change.
func verdictChange(before, after finding.Record) *VerdictChange {
	change := VerdictChange{From: before.Verdict(), To: after.Verdict(), New: onlyIn(after, before), Cleared: onlyIn(before, after)}
	known := before.NotMeasured()
	change.NotMeasured = slices.DeleteFunc(after.NotMeasured(), func(gap finding.Gap) bool { return slices.Contains(known, gap) })
	if change.From == change.To && len(change.New)+len(change.Cleared)+len(change.NotMeasured) == 0 {
		return nil
	}
	return &change
}

func onlyIn(record, other finding.Record) []finding.Finding {
	severities := map[string]finding.Severity{}
	for _, f := range other.Findings() {
		severities[f.ID] = f.Severity
	}
	return slices.DeleteFunc(record.Findings(), func(f finding.Finding) bool { return severities[f.ID] == f.Severity })
}

func countVerdict(totals []VerdictTotal, change *VerdictChange) []VerdictTotal {
	if change == nil || change.From == change.To {
		return totals
	}
	i := slices.IndexFunc(totals, func(t VerdictTotal) bool { return t.From == change.From && t.To == change.To })
	if i < 0 {
		return append(totals, VerdictTotal{From: change.From, To: change.To, Nodes: 1})
	}
	totals[i].Nodes++
	return totals
}
