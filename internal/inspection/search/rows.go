package search

import (
	"context"
	"slices"
	"sync"

	"muster/internal/node/selection"
	"muster/internal/node/summary"
)

// mostLookedUp is how many nodes a lookup may find. For more, it is not much dearer to read every row.
const mostLookedUp = 2000

// rowReader reads the summary rows for one request.
type rowReader struct {
	Service
	// all reads every row, once.
	all func() ([]summary.Row, error)
}

func (s Service) newRowReader(ctx context.Context, columns []string) (rowReader, error) {
	all := sync.OnceValues(func() ([]summary.Row, error) { return s.Registry.Summaries(ctx, columns) })
	return rowReader{Service: s, all: all}, s.CheckUpgraded(ctx)
}

// narrowed returns the rows of the nodes that the first narrow lookup finds, and of some others. If none is narrow, it returns all.
func (r rowReader) narrowed(ctx context.Context, lookups []selection.Lookup, others []string) ([]summary.Row, error) {
	uuids, isNarrow, err := r.lookUp(ctx, lookups)
	if err != nil {
		return nil, err
	}
	if !isNarrow {
		return r.all()
	}
	return r.rowsOf(ctx, append(uuids, others...))
}

// lookUp returns the nodes that the first narrow lookup finds, if one is narrow.
func (r rowReader) lookUp(ctx context.Context, lookups []selection.Lookup) (uuids []string, isNarrow bool, err error) {
	if r.Index == nil {
		return nil, false, nil
	}
	for _, lookup := range lookups {
		uuids, err := r.Index.NodesWith(ctx, lookup, mostLookedUp+1)
		if err != nil {
			return nil, false, err
		}
		if len(uuids) <= mostLookedUp {
			return uuids, true, nil
		}
	}
	return nil, false, nil
}

// oneOfEach returns a node for each lookup that finds any.
func (r rowReader) oneOfEach(ctx context.Context, lookups []selection.Lookup) (uuids []string, err error) {
	if r.Index == nil {
		return nil, nil
	}
	for _, lookup := range lookups {
		found, err := r.Index.NodesWith(ctx, lookup, 1)
		if err != nil {
			return nil, err
		}
		uuids = append(uuids, found...)
	}
	return uuids, nil
}

func (r rowReader) rowsOf(ctx context.Context, uuids []string) (rows []summary.Row, err error) {
	slices.Sort(uuids)
	uuids = slices.Compact(uuids)
	byUUID, err := r.Store.SummariesOf(ctx, uuids)
	for _, uuid := range uuids {
		if row := byUUID[uuid]; row.IsLocal() {
			rows = append(rows, row)
		}
	}
	return rows, err
}
