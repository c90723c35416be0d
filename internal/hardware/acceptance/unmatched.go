package acceptance

import (
	"fmt"
	"slices"

	"muster/internal/hardware/acceptance/cableplan"
	"muster/internal/node/summary"
)

// Unmatched warns of files that select no node, and of planned cables whose node does not exist.
func (e *Expectations) Unmatched(rows []summary.Row) (warnings []string) {
	if e == nil {
		return nil
	}
	for _, o := range e.orders {
		if problem := o.scope.problem(rows); problem != "" {
			warnings = append(warnings, fmt.Sprintf("%s:%d: %s", o.file, o.line, problem))
		}
	}
	ofNodes := map[*cableplan.Cable]bool{}
	for _, row := range rows {
		for _, c := range e.plan.Of(row.Name, row.UUID) {
			ofNodes[c] = true
		}
	}
	cablesOf := map[string][]*cableplan.Cable{}
	for _, c := range e.plan.Cables() {
		cablesOf[c.File] = append(cablesOf[c.File], c)
	}
	for _, file := range e.files {
		if isPlan(file) {
			warnings = append(warnings, unmatchedCables(file, cablesOf[file], ofNodes)...)
		}
	}
	return warnings
}

// problem says that the scope selects nothing, or names something that no node has. Otherwise it is "".
func (s *scope) problem(rows []summary.Row) string {
	selectsAny := slices.ContainsFunc(rows, s.Matches)
	_, err := s.Apply(rows)
	switch {
	case !selectsAny && err != nil:
		return "it selects no node: " + err.Error()
	case !selectsAny:
		return "it selects no node: " + s.request.String()
	case err != nil:
		return err.Error()
	}
	return ""
}

// unmatchedCables names each missing node once. An export from NetBox has other devices too, so there only all can be missing.
func unmatchedCables(file string, cables []*cableplan.Cable, ofNodes map[*cableplan.Cable]bool) (warnings []string) {
	const maxNamed = 10
	if len(cables) == 0 {
		return []string{file + ":1: it plans no cable"}
	}
	if cables[0].EitherWay && !slices.ContainsFunc(cables, func(c *cableplan.Cable) bool { return ofNodes[c] }) {
		return []string{file + ":1: none of its devices is a node"}
	}
	missing := map[string]bool{}
	for _, c := range cables {
		if c.EitherWay || ofNodes[c] || missing[c.Node] {
			continue
		}
		missing[c.Node] = true
		if len(missing) <= maxNamed {
			warnings = append(warnings, fmt.Sprintf("%s:%d: there is no node %s", file, c.Line, c.Node))
		}
	}
	if len(missing) > maxNamed {
		warnings = append(warnings, fmt.Sprintf("%s: %d more of its nodes do not exist", file, len(missing)-maxNamed))
	}
	return warnings
}
