package finding

import (
	"cmp"
	"maps"
	"slices"

	"github.com/maruel/natural"

	"muster/internal/node/summary"
	"muster/internal/run"
)

// Origin names what made a group of findings. The group stands until its origin judges the node again. The values are stored.
type Origin string

// The origins that do not depend on the source of a report.
const (
	Expectations Origin = "expectations" // the order, the cabling plan and the imported sheet
	HealthChecks Origin = "health"
	Speeds       Origin = "speeds"  // compared with like parts in other nodes
	Serials      Origin = "serials" // compared with other nodes'
	BMCAccess    Origin = "bmc"
)

// Policies is the origin of what policies said of a source's report. The other source's may show them something else.
func Policies(source run.Source) Origin { return Origin("policies/" + source) }

// Tests is the origin of the gaps in what the last run from a source was asked to check.
func Tests(source run.Source) Origin { return Origin("tests/" + source) }

// Processing is the origin of a failure to make use of a source's report.
func Processing(source run.Source) Origin { return Origin("processing/" + source) }

// Reporting is the origin of a failure to get a report from a source.
func Reporting(source run.Source) Origin { return Origin("reporting/" + source) }

// Group is what one origin found.
type Group struct {
	Findings []Finding `json:"findings,omitempty"`
	// NotMeasured is what was asked of the node and could not be told.
	NotMeasured []Gap `json:"not_measured,omitempty"`
}

// Empty reports whether the origin has nothing against the node.
func (g Group) Empty() bool { return len(g.Findings) == 0 && len(g.NotMeasured) == 0 }

// Equal compares two groups, in their order.
func (g Group) Equal(other Group) bool {
	return slices.Equal(g.Findings, other.Findings) && slices.Equal(g.NotMeasured, other.NotMeasured)
}

// Groups has a group for each origin that has judged. An empty one clears that origin's earlier findings.
type Groups map[Origin]Group

// Record is all that stands against a node, after all its runs so far.
type Record struct {
	// Inspected says that a report of the node has passed the hooks.
	Inspected bool   `json:"inspected,omitempty"`
	Groups    Groups `json:"groups,omitempty"`
	// Accepted has the acceptances, by the ID of their finding.
	Accepted map[string]Acceptance `json:"accepted,omitempty"`
}

// With returns the record with these groups in place of their origins' earlier ones.
// An acceptance ends with its finding, so a fault that comes back is seen again.
func (r Record) With(groups Groups) Record {
	next := Record{Inspected: r.Inspected, Groups: Groups{}, Accepted: r.Accepted}
	maps.Copy(next.Groups, r.Groups)
	maps.Copy(next.Groups, groups)
	maps.DeleteFunc(next.Groups, func(_ Origin, g Group) bool { return g.Empty() })
	if len(r.Accepted) == 0 {
		return next
	}
	standing := map[string]Acceptance{}
	for _, f := range next.Findings() {
		if f.Accepted != nil {
			standing[f.ID] = *f.Accepted
		}
	}
	next.Accepted = standing
	return next
}

// Findings returns every finding with its ID and any acceptance, the worst first.
func (r Record) Findings() []Finding {
	var all []Finding
	for _, group := range r.Groups {
		all = append(all, group.Findings...)
	}
	return Mark(all, r.Accepted)
}

// NotMeasured returns what was asked of the node and could not be told.
func (r Record) NotMeasured() []Gap {
	gaps := []Gap{}
	for _, origin := range slices.Sorted(maps.Keys(r.Groups)) {
		gaps = append(gaps, r.Groups[origin].NotMeasured...)
	}
	return gaps
}

// Verdict is that of the worst finding that nobody has accepted. Only a failure outweighs what is not known.
func (r Record) Verdict() summary.Verdict {
	findings := r.Findings()
	stands := func(severity Severity) bool {
		return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == severity && f.Accepted == nil })
	}
	switch {
	case stands(Fail):
		return summary.Fail
	case !r.Inspected || len(r.NotMeasured()) > 0:
		return summary.Unknown
	case stands(Warn):
		return summary.Warn
	}
	return summary.Pass
}

// Compare orders findings: the worst first, then by kind and part.
func Compare(a, b Finding) int {
	return cmp.Or(
		cmp.Compare(a.Severity, b.Severity), // "fail" sorts before "warn"
		cmp.Compare(a.Kind, b.Kind),
		natural.Compare(a.Part, b.Part),
		cmp.Compare(a.Summary, b.Summary),
		cmp.Compare(a.Check, b.Check),
		cmp.Compare(a.Serial, b.Serial),
	)
}
