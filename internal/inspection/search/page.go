package search

import (
	"context"
	"slices"

	"muster/internal/node/selection"
	"muster/internal/platform/fault"
)

// mostSteps ends a walk that has read 31 rows for each one on the page. Where matches are that rare, it is cheaper to read every row at once.
const mostSteps = 5

// SelectPage returns part of what Select returns for some tests: at most limit UUIDs, after the marker if there is one.
func (s Service) SelectPage(ctx context.Context, where []string, marker string, limit int) ([]string, error) {
	request := selection.Request{Where: where}
	if s.Index != nil {
		page, isWhole, err := s.pageOfBroadSelection(ctx, request, marker, limit)
		if err != nil || isWhole {
			return page, err
		}
	}
	uuids, err := s.Select(ctx, request)
	if err != nil {
		return nil, err
	}
	first := slices.Index(uuids, marker) + 1
	if first == 0 && marker != "" {
		return nil, fault.NotFound.Errorf("marker %s is not among the selected nodes", marker)
	}
	return uuids[first:min(first+limit, len(uuids))], nil
}

// pageOfBroadSelection serves a selection that the index cannot narrow. It leaves any other to Select, and also any refusal.
func (s Service) pageOfBroadSelection(ctx context.Context, request selection.Request, marker string, limit int) (page []string, isWhole bool, err error) {
	parsed, err := selection.Parse(request)
	if err != nil {
		return nil, false, err
	}
	reader, err := s.newRowReader(ctx, nil)
	if err != nil {
		return nil, false, err
	}
	if _, isNarrow, err := reader.lookUp(ctx, parsed.Lookups()); err != nil || isNarrow {
		return nil, false, err
	}
	uuids, err := reader.oneOfEach(ctx, parsed.Examples())
	if err != nil {
		return nil, false, err
	}
	if marker != "" {
		uuids = append(uuids, marker)
	}
	rows, err := reader.rowsOf(ctx, uuids)
	if err != nil {
		return nil, false, err
	}
	selected, refusal := parsed.Apply(rows)
	if refusal == nil && marker == "" {
		return s.walk(ctx, parsed, selection.BeforeFirstPlace, limit)
	}
	for _, row := range selected {
		if row.UUID == marker {
			return s.walk(ctx, parsed, selection.Place(row), limit)
		}
	}
	return nil, false, nil
}

// walk tests the nodes in the order of their names until it has a page. Each step reads twice as many as the one before.
func (s Service) walk(ctx context.Context, parsed selection.Selection, after selection.Term, limit int) (page []string, isWhole bool, err error) {
	for step := range mostSteps {
		count := limit << step
		next, err := s.Index.NodesAfter(ctx, after, count)
		if err != nil {
			return nil, false, err
		}
		uuids := make([]string, len(next))
		for i, placed := range next {
			uuids[i] = placed.UUID
		}
		rows, err := s.Store.SummariesOf(ctx, uuids)
		if err != nil {
			return nil, false, err
		}
		for _, placed := range next {
			after = placed.Place
			row := rows[placed.UUID]
			// The node may have been renamed or deleted since the index was read.
			isInPlace := row.IsLocal() && selection.Place(row) == placed.Place
			if isInPlace && parsed.Matches(row) {
				page = append(page, row.UUID)
			}
			if len(page) == limit {
				return page, true, nil
			}
		}
		if len(next) < count {
			return page, true, nil
		}
	}
	return nil, false, nil
}
