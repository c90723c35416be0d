package acceptance

import (
	"errors"
	"slices"
	"strings"

	"muster/internal/node/selection"
)

// scope is the nodes that an order is for. Each part of it is checked as it is added, so that an error has its line.
type scope struct {
	request selection.Request
	// Selection is set once the request is whole.
	selection.Selection
}

func (s *scope) addNode(text string) error {
	if !selection.IsGlob(text) && strings.ContainsAny(text, ", =") {
		return errors.New("a node's name has no space, comma or =; write several as a list, [a, b], and tests under where")
	}
	s.request.Nodes = append(s.request.Nodes, text)
	_, err := selection.Parse(selection.Request{Nodes: []string{text}})
	return err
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
	return nil
}

func (s *scope) complete() (err error) {
	s.Selection, err = selection.Parse(s.request)
	return err
}
