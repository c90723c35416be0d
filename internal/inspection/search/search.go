// Package search finds nodes: by a selection, or by any text that names a machine or one of its parts.
package search

import (
	"context"
	"slices"

	"muster/internal/node"
	"muster/internal/node/selection"
	"muster/internal/node/summary"
	"muster/internal/store"
)

// Registry is where nodes and ports live.
type Registry interface {
	Summaries(ctx context.Context, columns []string) ([]summary.Row, error)
	NodesOf(ctx context.Context, uuids []string) ([]node.Node, error)
	PortsByAddress(ctx context.Context, macs []string) ([]node.Port, error)
}

// Store holds what reports have shown.
type Store interface {
	Sightings(ctx context.Context, keys []string) ([]store.Sighting, error)
	SummariesOf(ctx context.Context, uuids []string) (map[string]summary.Row, error)
}

// Index finds the nodes that may match, without reading the others.
type Index interface {
	NodesWith(ctx context.Context, lookup selection.Lookup, limit int) (uuids []string, err error)
	NodesAfter(ctx context.Context, place selection.Term, limit int) ([]store.PlacedNode, error)
}

// Service finds nodes.
type Service struct {
	Registry Registry
	Store    Store
	// Index may be nil. Every row is then read.
	Index Index
	// CheckUpgraded refuses while an upgrade is not complete, as the summaries are whole only then.
	CheckUpgraded func(context.Context) error
}

// Select returns the UUIDs of the selected nodes, in the order of their names.
func (s Service) Select(ctx context.Context, request selection.Request) ([]string, error) {
	rows, err := s.SelectRows(ctx, request)
	uuids := make([]string, len(rows))
	for i, row := range rows {
		uuids[i] = row.UUID
	}
	return uuids, err
}

// SelectRows is Select for the nodes' summary rows. Besides the UUID and the name, only the given columns are sure to be read.
func (s Service) SelectRows(ctx context.Context, request selection.Request, columns ...string) ([]summary.Row, error) {
	parsed, err := selection.Parse(request)
	if err != nil {
		return nil, err
	}
	columns = slices.Concat(columns, parsed.Columns())
	slices.Sort(columns)
	reader, err := s.newRowReader(ctx, slices.Compact(columns))
	if err != nil {
		return nil, err
	}
	examples, err := reader.oneOfEach(ctx, parsed.Examples())
	if err != nil {
		return nil, err
	}
	some, err := reader.narrowed(ctx, parsed.Lookups(), examples)
	if err != nil {
		return nil, err
	}
	selected, refusal := parsed.Apply(some)
	if refusal == nil {
		return selected, nil
	}
	// Only all the rows show that no node has something, and what was meant instead.
	all, err := reader.all()
	if err != nil {
		return nil, err
	}
	if len(all) == len(some) {
		return nil, refusal
	}
	return parsed.Apply(all)
}

// Nodes reads the nodes that Select returned, in that order. It leaves out any that have been deleted since.
func (s Service) Nodes(ctx context.Context, uuids []string) ([]node.Node, error) {
	found, err := s.Registry.NodesOf(ctx, uuids)
	if err != nil {
		return nil, err
	}
	byUUID := make(map[string]node.Node, len(found))
	for _, n := range found {
		byUUID[n.UUID] = n
	}
	nodes := make([]node.Node, 0, len(found))
	for _, uuid := range uuids {
		if n, exists := byUUID[uuid]; exists {
			nodes = append(nodes, n)
		}
	}
	return nodes, nil
}

// SelectNodes is Select and then Nodes.
func (s Service) SelectNodes(ctx context.Context, request selection.Request) ([]node.Node, error) {
	uuids, err := s.Select(ctx, request)
	if err != nil {
		return nil, err
	}
	return s.Nodes(ctx, uuids)
}
