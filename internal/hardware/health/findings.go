package health

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/node/finding"
)

// Record is what stands of a node's health, after all its runs so far.
type Record struct {
	Findings    []finding.Finding `json:"findings"`
	NotMeasured []finding.Gap     `json:"not_measured"`
	Speeds      []Speed           `json:"speeds,omitempty"`
}

// After returns what stands once a run has measured m, before its own findings are added.
// A finding or a speed stands until the same thing is measured again, or its disk has gone.
func (r Record) After(m Measured) Record {
	var next Record
	for _, f := range r.Findings {
		if m.leaves(f.Check, f.Part, f.Serial, f.Path) {
			f.Part = m.nameOf(f.Part, f.Serial)
			next.Findings = append(next.Findings, f)
		}
	}
	for _, s := range r.Speeds {
		if m.leaves(s.Check, s.Part, s.Serial, "") {
			s.Part = m.nameOf(s.Part, s.Serial)
			next.Speeds = append(next.Speeds, s)
		}
	}
	for _, gap := range r.NotMeasured {
		if !slices.Contains(m.Checks, gap.Check) {
			next.NotMeasured = append(next.NotMeasured, gap)
		}
	}
	for _, gap := range m.NotMeasured {
		if slices.Contains(m.Checks, gap.Check) {
			next.NotMeasured = append(next.NotMeasured, gap)
		}
	}
	return next
}

// nameOf follows a disk whose name has changed since an earlier boot.
func (m Measured) nameOf(part, serial string) string {
	if serial == "" || m.Serials[part] == serial {
		return part
	}
	var names []string
	for name, candidate := range m.Serials {
		if candidate == serial {
			names = append(names, name)
		}
	}
	if names == nil {
		return part
	}
	return slices.Min(names)
}

// leaves reports whether an earlier result for a part outlasts this run.
func (m Measured) leaves(check finding.Check, part, serial, path string) bool {
	part = m.nameOf(part, serial)
	if m.hasLost(check, part, serial) {
		return m.DisksUnread
	}
	if !slices.Contains(m.Checks, check) {
		return true
	}
	return slices.ContainsFunc(m.NotMeasured, func(gap finding.Gap) bool {
		isAbove := path != "" && strings.HasPrefix(path+"/", gap.Part+"/")
		return gap.Check == check && (gap.Part == "" || gap.Part == part || isAbove)
	})
}

// hasLost reports whether a disk has been taken out. Only SMART data shows a drive behind a RAID controller.
func (m Measured) hasLost(check finding.Check, part, serial string) bool {
	if serial == "" || len(m.Serials) == 0 || m.Serials[part] == serial {
		return false
	}
	isBehindRAID := strings.Contains(part, "{")
	if check == CheckSMART && isBehindRAID {
		return slices.ContainsFunc(m.Disks, func(d Disk) bool { return strings.Contains(d.Name, "{") })
	}
	// A disk of that name whose serial is unknown may be the same one.
	present, isListed := m.Serials[part]
	return !isListed || present != ""
}

// With returns the record with more findings, in order: the worst first, then by part.
func (r Record) With(findings []finding.Finding) Record {
	r.Findings = slices.Concat(r.Findings, findings)
	slices.SortFunc(r.Findings, func(a, b finding.Finding) int {
		// "fail" sorts before "warn".
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Part, b.Part), cmp.Compare(a.Summary, b.Summary), cmp.Compare(a.Check, b.Check))
	})
	r.Findings = slices.Compact(r.Findings)
	r.Findings = append([]finding.Finding{}, r.Findings[:min(len(r.Findings), maxFindings)]...) // [] in JSON, never null
	r.NotMeasured = append([]finding.Gap{}, r.NotMeasured...)
	return r
}

// Complete fills in what a rule need not state, and makes the machine's text in it short and printable.
func (m Measured) Complete(f finding.Finding) finding.Finding {
	return finding.Finding{
		Kind:     finding.Health,
		Severity: f.Severity,
		Check:    f.Check,
		Part:     short(f.Part),
		Serial:   short(m.Serials[f.Part]),
		Path:     short(f.Path),
		Expected: short(f.Expected),
		Found:    short(f.Found),
		Summary:  short(f.Summary),
	}
}
