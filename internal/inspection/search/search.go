// Package search finds nodes: by a selection, or by any text that names a machine or one of its parts.
package search

import (
	"context"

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

// Service finds nodes.
type Service struct {
	Registry Registry
	Store    Store
	// CheckUpgraded refuses while an upgrade is not complete, as the summaries are whole only then.
	CheckUpgraded func(context.Context) error
}

// Select returns the UUIDs of the selected nodes, in the order of their names.
func (s Service) Select(ctx context.Context, request selection.Request) ([]string, error) {
	parsed, err := selection.Parse(request)
	if err != nil {
		return nil, err
	}
	all, err := s.summaries(ctx, parsed.Columns())
	if err != nil {
		return nil, err
	}
	rows, err := parsed.Apply(all)
	uuids := make([]string, len(rows))
	for i, row := range rows {
		uuids[i] = row.UUID
	}
	return uuids, err
}

func (s Service) summaries(ctx context.Context, columns []string) ([]summary.Row, error) {
	if err := s.CheckUpgraded(ctx); err != nil {
		return nil, err
	}
	return s.Registry.Summaries(ctx, columns)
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
