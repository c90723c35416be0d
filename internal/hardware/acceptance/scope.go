package acceptance

import (
	"errors"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/node/selection"
	"muster/internal/node/summary"
)

// scope is the nodes that an order is for. A selection refuses a name or a key that none of the rows
// has, which for one row only means that it does not match. So each glob and test is a selection of its own.
type scope struct {
	names map[string]bool // and UUIDs
	globs []selection.Selection
	tests []scopeTest

	request selection.Request
}

type scopeTest struct {
	selection selection.Selection
	negated   bool
}

func (s *scope) addNode(text string) error {
	s.request.Nodes = append(s.request.Nodes, text)
	if selection.IsGlob(text) {
		glob, err := selection.Parse(selection.Request{Nodes: []string{text}})
		s.globs = append(s.globs, glob)
		return err
	}
	if strings.ContainsAny(text, ", =") {
		return errors.New("a node's name has no space, comma or =; write several as a list, [a, b], and tests under where")
	}
	if uuid, isUUID := node.ParseUUID(text); isUUID {
		text = uuid
	}
	if s.names == nil {
		s.names = map[string]bool{}
	}
	s.names[text] = true
	return nil
}

func (s *scope) addTest(text string) error {
	s.request.Where = append(s.request.Where, text)
	test, err := selection.Parse(selection.Request{Where: []string{text}})
	if err != nil {
		return err
	}
	if columns := test.Columns(); slices.Contains(columns, "verdict") || slices.Contains(columns, "state") {
		return errors.New("a file cannot select by verdict or state, as those follow from judging a node")
	}
	key, _, _ := strings.Cut(text, "=")
	s.tests = append(s.tests, scopeTest{selection: test, negated: strings.HasSuffix(strings.TrimSpace(key), "!")})
	return nil
}

func (s *scope) selects(row summary.Row) bool {
	rows := []summary.Row{row}
	matches := func(glob selection.Selection) bool {
		_, err := glob.Apply(rows)
		return err == nil
	}
	isNamed := s.request.Nodes == nil || s.names[row.Name] || s.names[row.UUID] || slices.ContainsFunc(s.globs, matches)
	return isNamed && !slices.ContainsFunc(s.tests, func(t scopeTest) bool { return !t.holds(rows) })
}

func (t scopeTest) holds(row []summary.Row) bool {
	selected, err := t.selection.Apply(row)
	if err != nil { // The node lacks the key.
		return t.negated
	}
	return len(selected) > 0
}
