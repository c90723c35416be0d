package acceptance

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/node/finding"
)

// NameSwaps returns a node's findings, with both ends named where two cables have each other's port.
func NameSwaps(node string, findings []finding.Finding, findingsOf func(node string) []finding.Finding) []finding.Finding {
	named := slices.Clone(findings)
	for i, f := range findings {
		if f.Check != WrongPort || f.OtherNode == "" {
			continue
		}
		others := findings
		if f.OtherNode != node {
			others = findingsOf(f.OtherNode)
		}
		for _, other := range others {
			if other.Check == WrongPort && other.Found == f.Expected && other.Expected == f.Found {
				named[i].Summary = fmt.Sprintf("is swapped with %s %s: it is in %s, and belongs in %s",
					f.OtherNode, strings.TrimPrefix(other.Part, "NIC "), f.Found, f.Expected)
			}
		}
	}
	return named
}
