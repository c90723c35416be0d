package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/api/client"
	"muster/internal/inspection/findings"
	"muster/internal/node/finding"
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

// findingsAmong lists those of the nodes that have findings, with one request.
func (s session) findingsAmong(nodes []client.NodeSummary) ([]findings.Listed, error) {
	if len(nodes) == 1 {
		found, err := s.findingsOf(nodes[0].UUID)
		return []findings.Listed{{Node: nodes[0].Label(), UUID: found.UUID, Findings: found.Findings}}, err
	}
	fleet, err := s.api.FleetFindings(s.ctx)
	if errors.Is(err, fault.NotFound) {
		return nil, nil
	}
	wanted := map[string]bool{}
	for _, n := range nodes {
		wanted[n.UUID] = true
	}
	return slices.DeleteFunc(fleet.Nodes, func(n findings.Listed) bool { return !wanted[n.UUID] }), err
}

// printFindingsAmong prints nothing if the nodes have none.
func (s session) printFindingsAmong(nodes []client.NodeSummary) error {
	listed, err := s.findingsAmong(nodes)
	if err != nil {
		return err
	}
	rows := findingRows(listed)
	if rows == nil {
		return nil
	}
	s.line("")
	return s.table(findingHeader, rows)
}

var findingHeader = []string{"NODE", "SEVERITY", "PART", "SERIAL", "FINDING"}

func findingRows(nodes []findings.Listed) (rows [][]string) {
	for _, n := range nodes {
		for _, f := range n.Findings {
			rows = append(rows, []string{n.Node, string(f.Severity), orDash(f.Part), orDash(f.Serial), f.Summary})
		}
	}
	return rows
}

func (rows *labelledRows) addHealth(found findings.Node) {
	switch {
	case !found.Measured:
		rows.add("Health", "not measured")
	case len(found.Findings) == 0:
		rows.add("Health", "no findings")
	default:
		rows.add("Health", describe(found.Findings, describeFinding)...)
	}
	rows.add("Not measured", describeGaps(found.NotMeasured)...)
}

func describeFinding(f finding.Finding) string {
	part := f.Part
	if f.Serial != "" {
		part += " (" + f.Serial + ")"
	}
	return fmt.Sprintf("%s: %s %s", f.Severity, part, f.Summary)
}

// describeGaps gives a line for each reason, as one reason often holds for every disk.
func describeGaps(gaps []finding.Gap) []string {
	var reasons []string
	subjects := map[string][]string{}
	for _, gap := range gaps {
		if subjects[gap.Reason] == nil {
			reasons = append(reasons, gap.Reason)
		}
		subject := string(gap.Check)
		if gap.Part != "" {
			subject += " of " + gap.Part
		}
		subjects[gap.Reason] = append(subjects[gap.Reason], subject)
	}
	return describe(reasons, func(reason string) string { return strings.Join(subjects[reason], ", ") + ": " + reason })
}
