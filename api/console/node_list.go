package console

import (
	"context"

	"muster/internal/inspection/report"
)

// mostLists bounds the lists that are kept with a reading. Each may hold every node.
const mostLists = 4

// nodeList is the nodes that a filter selects, in the order that a page asks for. Pages share it, and must not change it.
type nodeList struct {
	FleetSize int
	Totals    report.Totals
	Models    []string

	all []*report.Node
}

func (ui *Console) listOf(ctx context.Context, f filter, sortBy string) (nodeList, error) {
	fleet, err := ui.fleet.recent(ctx, ui.Reports)
	if err != nil {
		return nodeList{}, err
	}
	key := f.Link("", "sort", sortBy)
	if list, isKept := ui.fleet.keptList(fleet, key); isKept {
		return list, nil
	}
	made, err := fleet.Report(f.request())
	if err != nil {
		return nodeList{}, err
	}
	list := nodeList{FleetSize: fleet.Size(), Totals: made.Totals, Models: modelsOf(made.Nodes), all: sorted(made.Nodes, sortBy)}
	ui.fleet.keepList(fleet, key, list)
	return list, nil
}

func (s *sharedFleet) keptList(of *report.Fleet, key string) (nodeList, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	list, isKept := s.lists[key]
	return list, isKept && s.fleet == of
}

func (s *sharedFleet) keepList(of *report.Fleet, key string, list nodeList) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fleet != of {
		return
	}
	if len(s.lists) == mostLists {
		clear(s.lists)
	}
	s.lists[key] = list
}
