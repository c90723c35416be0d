// Package selection is the one parser of selections: names, globs and KEY=VALUE tests that pick nodes.
package selection

import (
	"maps"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/node/summary"
	"muster/internal/platform/fault"
	"muster/internal/platform/spelling"
)

// Limits far above real use. Each glob and value is tried on every node.
const (
	maxNames = 200_000
	maxGlobs = 100
	maxTests = 20
)

// Request is a selection as a user gives it. The zero value selects every node.
type Request struct {
	// Nodes are names, UUIDs and globs. A node must be one of them, if there are any.
	Nodes []string `json:"nodes,omitempty"`
	// Where are tests, which must all hold.
	Where []string `json:"where,omitempty"`
}

// Empty reports whether the request narrows nothing.
func (r Request) Empty() bool { return len(r.Nodes) == 0 && len(r.Where) == 0 }

// String describes the request in a line.
func (r Request) String() string {
	const shown = 5
	if r.Empty() {
		return "all nodes"
	}
	nodes := r.Nodes
	if len(nodes) > shown {
		nodes = append(slices.Clone(nodes[:shown]), "...")
	}
	return strings.Join(slices.Concat(nodes, r.Where), " ")
}

// Selection is a Request that has been checked.
type Selection struct {
	names  []string // and UUIDs
	isName map[string]bool
	globs  []glob
	tests  []test
}

// Parse checks what can be checked without the nodes.
func Parse(r Request) (s Selection, err error) {
	s.isName = make(map[string]bool, len(r.Nodes))
	for _, text := range r.Nodes {
		if uuid, isUUID := node.ParseUUID(text); isUUID {
			text = uuid
		}
		if text == "" {
			return s, fault.Invalid.Errorf("a node's name in the selection is empty")
		}
		if !IsGlob(text) {
			s.names = append(s.names, text)
			s.isName[text] = true
			continue
		}
		g, err := parseGlob(text)
		if err != nil {
			return s, err
		}
		s.globs = append(s.globs, g)
	}
	if len(s.names) > maxNames || len(s.globs) > maxGlobs || len(r.Where) > maxTests {
		return s, fault.Invalid.Errorf("a selection may have at most %d names, %d globs and %d tests", maxNames, maxGlobs, maxTests)
	}
	for _, text := range r.Where {
		t, err := parseTest(text)
		if err != nil {
			return s, err
		}
		s.tests = append(s.tests, t)
	}
	return s, nil
}

// Columns names the columns of the summary rows that Apply reads, besides the UUID and the name.
func (s Selection) Columns() (columns []string) {
	for _, t := range s.tests {
		columns = append(columns, t.key.columns...)
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// Apply returns the selected rows in the order of their names, in which r2 is before r10. It refuses
// a name, a glob or a key that none of the given rows has.
func (s Selection) Apply(all []summary.Row) ([]summary.Row, error) {
	if err := s.checkExtraKeys(all); err != nil {
		return nil, err
	}
	named, err := s.named(all)
	if err != nil {
		return nil, err
	}
	var selected []summary.Row
	for _, row := range named {
		if s.passesTests(row) {
			selected = append(selected, row)
		}
	}
	return inOrderOfNames(selected), nil
}

// Matches reports whether one node is selected. Unlike Apply, it cannot tell a misspelt name or key.
func (s Selection) Matches(row summary.Row) bool {
	byGlob := func(g glob) bool { return row.Name != "" && g.matches(row.Name) }
	isNamed := s.names == nil && s.globs == nil || s.isName[row.Name] || s.isName[row.UUID] || slices.ContainsFunc(s.globs, byGlob)
	return isNamed && s.passesTests(row)
}

func (s Selection) passesTests(row summary.Row) bool {
	return !slices.ContainsFunc(s.tests, func(t test) bool { return !t.holds(row) })
}

func (s Selection) named(all []summary.Row) (named []summary.Row, err error) {
	if s.names == nil && s.globs == nil {
		return all, nil
	}
	found := make(map[string]bool, len(s.names))
	for _, row := range all {
		isNamed := false
		for _, ident := range []string{row.Name, row.UUID} {
			if s.isName[ident] {
				found[ident] = true
				isNamed = true
			}
		}
		for _, g := range s.globs {
			if row.Name != "" && g.matches(row.Name) {
				found[string(g)] = true
				isNamed = true
			}
		}
		if isNamed {
			named = append(named, row)
		}
	}
	for _, name := range s.names {
		if !found[name] {
			return nil, fault.NotFound.Errorf("node %.255s was not found", name)
		}
	}
	for _, g := range s.globs {
		if !found[string(g)] {
			return nil, fault.NotFound.Errorf("no node has a name that matches %.255s", g)
		}
	}
	return named, nil
}

// checkExtraKeys refuses a misspelt key, with which != would select every node.
func (s Selection) checkExtraKeys(all []summary.Row) error {
	for _, t := range s.tests {
		hasKey := func(row summary.Row) bool { return t.key.values(row) != nil }
		if t.key.isExtra && !slices.ContainsFunc(all, hasKey) {
			return unknownKey(t.name, all)
		}
	}
	return nil
}

func unknownKey(name string, all []summary.Row) error {
	own := slices.Sorted(maps.Keys(keys))
	known := map[string]bool{}
	for _, row := range all {
		for key := range row.Extra.All() {
			known[key] = true
		}
	}
	hint := ""
	if nearest, edits := spelling.Nearest(name, slices.AppendSeq(slices.Clone(own), maps.Keys(known))); edits <= 2 {
		hint = " (did you mean " + nearest + "?)"
	}
	return fault.Invalid.Errorf("unknown key %.64q in the selection%s: no node has it in its extra, and the other keys are %s", name, hint, strings.Join(own, ", "))
}
