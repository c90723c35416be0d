package acceptance

import (
	"cmp"
	"slices"

	"github.com/maruel/natural"

	"muster/internal/node/finding"
	"muster/internal/node/summary"
)

// Subject is a node to judge.
type Subject struct {
	Row      summary.Row
	Hardware Hardware
}

// Result is how a node differs from what is expected of it.
type Result struct {
	Findings    []finding.Finding
	NotMeasured []finding.Gap
	Files       []string // that apply to the node
}

// Judge compares a node with every file that applies to it. It may be called from several goroutines.
func (e *Expectations) Judge(s Subject) Result {
	var result Result
	if e.Empty() {
		return result
	}
	cables := judgeCables(&e.plan, s, &result)
	var lists map[*partKind]partList
	for _, o := range e.orders {
		if !o.scope.Matches(s.Row) {
			continue
		}
		if lists == nil {
			lists = s.Hardware.partLists(cables.unplugged)
		}
		result.Files = append(result.Files, o.file)
		j := orderJudge{order: o, hardware: s.Hardware, lists: lists, result: &result}
		j.judge()
	}
	// A NIC that is missing is not also a mistake in the plan.
	if result.has(MissingNIC) {
		result.Findings = slices.DeleteFunc(result.Findings, func(f finding.Finding) bool { return f.Check == UnknownNIC })
	}
	result.sort()
	return result
}

func (r *Result) has(check finding.Check) bool {
	return slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Check == check })
}

func (r *Result) addGap(check finding.Check, part, reason string) {
	r.NotMeasured = append(r.NotMeasured, finding.Gap{Check: check, Part: part, Reason: reason})
}

// sort also drops what several files found alike, and keeps the worse severity.
func (r *Result) sort() {
	order := func(a, b finding.Finding) int {
		return cmp.Or(
			cmp.Compare(a.Check, b.Check), natural.Compare(a.Slot, b.Slot), cmp.Compare(a.Serial, b.Serial),
			cmp.Compare(a.Part, b.Part), cmp.Compare(a.Expected, b.Expected), cmp.Compare(a.Found, b.Found),
		)
	}
	slices.SortStableFunc(r.Findings, func(a, b finding.Finding) int { return cmp.Or(order(a, b), cmp.Compare(a.Severity, b.Severity)) })
	r.Findings = slices.CompactFunc(r.Findings, func(a, b finding.Finding) bool { return order(a, b) == 0 })
	slices.SortFunc(r.NotMeasured, func(a, b finding.Gap) int {
		return cmp.Or(cmp.Compare(a.Check, b.Check), cmp.Compare(a.Part, b.Part), cmp.Compare(a.Reason, b.Reason))
	})
	r.NotMeasured = slices.Compact(r.NotMeasured)
	slices.Sort(r.Files)
	r.Files = slices.Compact(r.Files)
}
