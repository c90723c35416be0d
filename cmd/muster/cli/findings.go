package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/api/client"
	"muster/internal/inspection/findings"
	"muster/internal/inspection/report"
	"muster/internal/node/finding"
	"muster/internal/node/selection"
	"muster/internal/platform/fault"
)

// findingsOf takes a service that is too old to know findings as having measured nothing.
func (s session) findingsOf(uuid string) (findings.Node, error) {
	found, err := s.api.Findings(s.ctx, uuid)
	if errors.Is(err, fault.NotFound) {
		return findings.Unmeasured(uuid), nil
	}
	return found, err
}

// verdictOf has no findings if the service is too old to know them, or is being upgraded.
func (s session) verdictOf(uuid string) (report.Node, error) {
	n, err := s.api.Verdict(s.ctx, uuid)
	if lacksVerdicts(err) {
		return report.Node{Findings: []report.Finding{}, NotMeasured: []finding.Gap{}}, nil
	}
	return n, err
}

// verdictsOf makes one request. That of a single node costs the service far less.
func (s session) verdictsOf(nodes []client.NodeSummary) ([]report.Node, error) {
	if len(nodes) == 1 {
		n, err := s.api.Verdict(s.ctx, nodes[0].UUID)
		return []report.Node{n}, err
	}
	uuids := describe(nodes, func(n client.NodeSummary) string { return n.UUID })
	made, err := s.api.FleetReport(s.ctx, report.Request{Request: selection.Request{Nodes: uuids}})
	return made.Nodes, err
}

func lacksVerdicts(err error) bool {
	return errors.Is(err, fault.NotFound) || errors.Is(err, fault.Conflict)
}

// printFindingsAmong prints what is wrong with the nodes' hardware and cables, and their verdicts. Their runs' errors show the rest.
func (s session) printFindingsAmong(nodes []client.NodeSummary) error {
	judged, err := s.verdictsOf(nodes)
	if lacksVerdicts(err) {
		return nil
	}
	if err != nil {
		return err
	}
	var rows [][]string
	var totals report.Totals
	for _, n := range judged {
		totals.Add(n.Verdict)
		for _, f := range n.Findings {
			if f.Accepted == nil && !slices.Contains([]finding.Kind{finding.Policy, finding.BMC, finding.NoReport}, f.Kind) {
				rows = append(rows, describe(findingRow(n.Label(), f.Finding), orDash))
			}
		}
	}
	s.line("")
	if err := s.section(findingHeader, rows); err != nil {
		return err
	}
	if len(judged) == 1 {
		s.line("Verdict: %s", judged[0].Verdict)
	} else {
		s.line("Verdicts: %s", describeTotals(totals))
	}
	return nil
}

var findingHeader = []string{"NODE", "SEVERITY", "PART", "SERIAL", "FINDING"}

func findingRow(node string, f finding.Finding) []string {
	return []string{node, string(f.Severity), f.Part, f.Serial, f.Summary}
}

// addFindings adds the findings of every kind, and what is not measured.
func (rows *labelledRows) addFindings(m machine) {
	rows.add("Findings", describe(m.Findings, func(f report.Finding) string { return describeFinding(f.Finding) })...)
	switch {
	case m.report == nil:
	case !m.Health.Measured:
		rows.add("Health", "not measured")
	case len(m.Health.Findings) == 0:
		rows.add("Health", "no findings")
	}
	gaps := slices.Clone(m.Health.NotMeasured)
	for _, gap := range m.NotMeasured {
		if !slices.Contains(gaps, gap) && gap.Check != finding.CheckInspection {
			gaps = append(gaps, gap)
		}
	}
	rows.add("Not measured", describeGaps(gaps)...)
}

func describeFinding(f finding.Finding) string {
	part := f.Part
	if !strings.Contains(part, f.Serial) {
		part += " (" + f.Serial + ")"
	}
	if a := f.Accepted; a != nil {
		return fmt.Sprintf("accepted: %s %s (by %s on %s: %s)", part, f.Summary, a.By, a.At.Format(time.DateOnly), a.Reason)
	}
	return fmt.Sprintf("%s: %s %s", f.Severity, part, f.Summary)
}

// describeGaps gives a line for each reason, as one reason often holds for every disk.
func describeGaps(gaps []finding.Gap) []string {
	var subjects byReason
	for _, gap := range gaps {
		subjects.add(gap.Reason, gap.Subject())
	}
	return describe(subjects, func(group reasonGroup) string { return strings.Join(group.names, ", ") + ": " + group.reason })
}
