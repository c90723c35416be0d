// Package export writes the fleet as tables: Muster's own, and those that NetBox imports.
// It reads each node's stored list of parts, and decodes no inventories.
package export

import (
	"context"
	"slices"

	"muster/internal/hardware/acceptance"
	"muster/internal/node/selection"
	"muster/internal/node/summary"
)

// Search selects nodes. It refuses while an upgrade is not complete, and only then are the lists of parts whole.
type Search interface {
	SelectRows(ctx context.Context, request selection.Request, columns ...string) ([]summary.Row, error)
}

// Store holds the lists of parts.
type Store interface {
	KnownHardware(ctx context.Context, uuids []string) (map[string]acceptance.Known, error)
}

// Service exports tables.
type Service struct {
	Search Search
	Store  Store
}

// Request says which nodes to export.
type Request struct {
	selection.Request
	NetBox NetBox `json:"netbox,omitzero"`
}

// Node has one node's rows of a table.
type Node[Row any] struct {
	UUID string `json:"uuid"`
	Name string `json:"name"`
	Rows []Row  `json:"rows"`
}

// Totals ends an export.
type Totals struct {
	Nodes    int       `json:"nodes"` // that were selected
	Rows     int       `json:"rows"`
	Warnings []Warning `json:"warnings"`
}

// Warning says what the table lacks, and for which nodes.
type Warning struct {
	Reason string `json:"reason"`
	Count  int    `json:"count"`
	// Examples are the first few cases.
	Examples []string `json:"examples"`
}

const (
	pageSize    = 200 // of nodes whose parts are in memory at once
	maxExamples = 5
)

// server is a selected node with its parts.
type server struct {
	summary.Row
	hardware acceptance.Hardware
	measured bool
}

// Export calls each for every selected node that has rows in the table, in the order of their names.
// A mistake in the request is found before the first call.
func (s Service) Export(ctx context.Context, tableName string, req Request, each func(Node[any]) error) (Totals, error) {
	t, err := TableNamed(tableName)
	if err != nil {
		return Totals{}, err
	}
	selected, err := s.Search.SelectRows(ctx, req.Request, "extra", "verdict", "maker", "model", "reported_at")
	if err != nil {
		return Totals{}, err
	}
	if err := req.NetBox.check(t.needs, selected); err != nil {
		return Totals{}, err
	}
	w := newWriter(req.NetBox)
	w.totals.Nodes = len(selected)
	for page := range slices.Chunk(selected, pageSize) {
		servers, err := s.withParts(ctx, page)
		if err != nil {
			return Totals{}, err
		}
		for _, server := range servers {
			rows := t.rows(w, server)
			if len(rows) == 0 {
				continue
			}
			w.totals.Rows += len(rows)
			if err := each(Node[any]{UUID: server.UUID, Name: server.Name, Rows: rows}); err != nil {
				return Totals{}, err
			}
		}
	}
	return w.totals, nil
}

func (s Service) withParts(ctx context.Context, rows []summary.Row) ([]server, error) {
	uuids := make([]string, len(rows))
	for i, row := range rows {
		uuids[i] = row.UUID
	}
	known, err := s.Store.KnownHardware(ctx, uuids)
	if err != nil {
		return nil, err
	}
	servers := make([]server, len(rows))
	for i, row := range rows {
		servers[i] = server{Row: row}
		if parts := known[row.UUID]; !parts.Empty() {
			servers[i].hardware = parts.Hardware()
			servers[i].measured = true
		}
	}
	return servers, nil
}

// writer makes the rows of one export, and remembers what must not come twice.
type writer struct {
	netBox NetBox
	totals Totals

	cables  cableSet
	written map[string]bool // the keys of rows that several nodes share
	slugs   names
}

func newWriter(netBox NetBox) *writer {
	return &writer{netBox: netBox, totals: Totals{Warnings: []Warning{}}, written: map[string]bool{}, slugs: names{}}
}

// isFirst reports whether this is the first call with a key.
func (w *writer) isFirst(key string) bool {
	first := !w.written[key]
	w.written[key] = true
	return first
}

func (w *writer) warn(reason, example string) {
	i := slices.IndexFunc(w.totals.Warnings, func(known Warning) bool { return known.Reason == reason })
	if i < 0 {
		i = len(w.totals.Warnings)
		w.totals.Warnings = append(w.totals.Warnings, Warning{Reason: reason})
	}
	warning := &w.totals.Warnings[i]
	warning.Count++
	if len(warning.Examples) < maxExamples {
		warning.Examples = append(warning.Examples, example)
	}
}

// isMeasured warns of a node that has no list of parts.
func (w *writer) isMeasured(s server) bool {
	if !s.measured {
		w.warn("nodes that have no inventory are left out", s.Label())
	}
	return s.measured
}
