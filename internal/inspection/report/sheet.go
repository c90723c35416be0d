package report

import "muster/internal/node/finding"

// Sheet returns the report as rows for a spreadsheet: one for each finding and each gap, and one for a node that has neither.
func (r Report) Sheet() (header []string, rows [][]string) {
	if r.ForVendor {
		return r.vendorSheet()
	}
	header = []string{
		"node", "rack", "model", "server_serial", "verdict",
		"id", "kind", "severity", "cause", "part", "slot", "part_serial", "expected", "found", "summary", "action", "accepted_by", "accepted_reason",
	}
	for _, n := range r.Nodes {
		add := func(f Finding) {
			var acceptance finding.Acceptance
			if f.Accepted != nil {
				acceptance = *f.Accepted
			}
			rows = append(rows, []string{
				n.Label(), n.Rack, n.Model, n.Serial, string(n.Verdict),
				f.ID, string(f.Kind), string(f.Severity), f.Cause, f.Part, f.Slot, f.Serial, f.Expected, f.Found, f.Summary, f.Action, acceptance.By, acceptance.Reason,
			})
		}
		for _, f := range n.Findings {
			add(f)
		}
		cause, action := n.WhyUnknown()
		for _, gap := range n.NotMeasured {
			add(Finding{Finding: finding.Finding{Part: gap.Subject(), Summary: gap.Reason}, Cause: cause, Action: action})
		}
		if len(n.Findings)+len(n.NotMeasured) == 0 {
			add(Finding{})
		}
	}
	return header, rows
}

func (r Report) vendorSheet() (header []string, rows [][]string) {
	header = []string{"node", "rack", "model", "server_serial", "severity", "cause", "part", "slot", "part_serial", "expected", "found", "summary"}
	for _, n := range r.Nodes {
		for _, f := range n.Findings {
			rows = append(rows, []string{n.Label(), n.Rack, n.Model, n.Serial, string(f.Severity), f.Cause, f.Part, f.Slot, f.Serial, f.Expected, f.Found, f.Summary})
		}
	}
	return header, rows
}
