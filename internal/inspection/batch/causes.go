package batch

import (
	"regexp"
	"slices"
	"strings"

	"muster/internal/run"
)

// Cause is one reason for which members failed or were skipped.
type Cause struct {
	// Reason is as the first of the nodes has it. The others' differ at most in names, addresses and numbers.
	Reason string   `json:"reason"`
	Count  int      `json:"count"`
	Nodes  []string `json:"nodes"` // the first few
}

const nodesOfACause = 20

var (
	// addresses matches URLs, UUIDs, MACs and IPv6 addresses.
	addresses = regexp.MustCompile(`\w+://\S+|[0-9a-f]*(?:[:-][0-9a-f]*){3,}`)
	// numbers leaves those of three digits that stand alone, which may be HTTP statuses.
	numbers = regexp.MustCompile(`\d+(?:[.:]\d+)+|\S*[a-zA-Z]\d\S*|\d{4,}|\b\d{1,2}\b|\d+[a-z]+`)
)

// groupByCause returns the commonest cause first.
func groupByCause(members []run.Member) []Cause {
	causes := []Cause{}
	places := map[string]int{}
	for _, m := range members {
		key := strings.ReplaceAll(m.Reason, "node "+m.Label(), "node")
		key = numbers.ReplaceAllString(addresses.ReplaceAllString(key, "#"), "#")
		place, isKnown := places[key]
		if !isKnown {
			place = len(causes)
			places[key] = place
			causes = append(causes, Cause{Reason: m.Reason})
		}
		cause := &causes[place]
		cause.Count++
		if len(cause.Nodes) < nodesOfACause {
			cause.Nodes = append(cause.Nodes, m.Label())
		}
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return b.Count - a.Count })
	return causes
}
