package store

import (
	"context"
	"errors"
	"slices"

	"muster/internal/node/selection"
	"muster/internal/node/summary"
	"muster/internal/platform/fault"
)

// A node's terms are changed only under the lock of its summary, in the same transaction.

// termsAtOnce bounds the arguments of a statement.
const termsAtOnce = 200

// KeepsTerms reports whether NodesWith and NodesAfter may be used. On SQLite, whose fleets are smaller, terms would slow an import severalfold.
func (s *Store) KeepsTerms() bool { return !s.isSQLite() }

func (s *Store) termsOf(row summary.Row) []selection.Term {
	if !s.KeepsTerms() {
		return nil
	}
	return selection.Terms(row)
}

// NodesWith returns the UUIDs of the nodes that a lookup finds, some perhaps twice. It stops at a limit.
func (s *Store) NodesWith(ctx context.Context, lookup selection.Lookup, limit int) (uuids []string, err error) {
	// Each ORDER BY is that of an index, which keeps the planner from counting on an early end of a table scan.
	add := func(query string, args ...any) {
		if err != nil || len(uuids) >= limit {
			return
		}
		var found []string
		err = s.list(ctx, &found, query+" LIMIT ?", append(args, limit-len(uuids))...)
		uuids = append(uuids, found...)
	}
	for some := range slices.Chunk(lookup.Terms, termsAtOnce) {
		add("SELECT node_uuid FROM summary_terms WHERE term IN "+placeholders(len(some))+" ORDER BY term", termArgs(some)...)
	}
	for _, prefix := range lookup.Prefixes {
		const pastAnyText = "\xff" // UTF-8 has no such byte.
		add("SELECT node_uuid FROM summary_terms WHERE term >= ? AND term < ? ORDER BY term", []byte(prefix), []byte(prefix+pastAnyText))
	}
	if len(lookup.States) > 0 {
		add("SELECT node_uuid FROM summaries WHERE state IN "+placeholders(len(lookup.States))+" ORDER BY state", asArgs(lookup.States)...)
	}
	return uuids, err
}

// PlacedNode is a node with its place in the order of names.
type PlacedNode struct {
	UUID  string         `db:"node_uuid"`
	Place selection.Term `db:"term"`
}

// NodesAfter returns the nodes that follow a place, in order. It stops at a limit.
func (s *Store) NodesAfter(ctx context.Context, place selection.Term, limit int) (nodes []PlacedNode, err error) {
	err = s.list(ctx, &nodes, "SELECT term, node_uuid FROM summary_terms WHERE term > ? AND term < ? ORDER BY term LIMIT ?",
		[]byte(place), []byte(selection.AfterLastPlace), limit)
	return nodes, err
}

func termArgs(terms []selection.Term) []any {
	args := make([]any, len(terms))
	for i, term := range terms {
		args[i] = []byte(term)
	}
	return args
}

// saveSummary writes what has changed in a locked row, and in its terms.
func (s *Store) saveSummary(ctx context.Context, before, after summary.Row) error {
	if before == after {
		return nil
	}
	if err := s.updateLater(ctx, "summaries", before, after); err != nil {
		return err
	}
	old, current := s.termsOf(before), s.termsOf(after)
	if err := s.dropTerms(ctx, before.UUID, without(old, current)); err != nil {
		return err
	}
	return s.addTerms(ctx, after.UUID, without(current, old))
}

// dropSummary removes a node's row, if it has one, with its terms.
func (s *Store) dropSummary(ctx context.Context, uuid string) error {
	var row summary.Row
	err := s.get(ctx, &row, "DELETE FROM summaries WHERE node_uuid = ? RETURNING "+summaryFields, uuid)
	if errors.Is(err, fault.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return s.dropTerms(ctx, uuid, s.termsOf(row))
}

// without returns the terms that a sorted list lacks.
func without(terms, sorted []selection.Term) []selection.Term {
	return slices.DeleteFunc(slices.Clone(terms), func(term selection.Term) bool {
		_, found := slices.BinarySearch(sorted, term)
		return found
	})
}

func (s *Store) addTerms(ctx context.Context, uuid string, terms []selection.Term) error {
	for some := range slices.Chunk(terms, termsAtOnce) {
		var args []any
		for _, term := range some {
			args = append(args, []byte(term), uuid)
		}
		if err := s.doLater(ctx, "summary_terms", "INSERT INTO summary_terms (term, node_uuid) VALUES "+rowsOf(len(some), 2)+" ON CONFLICT DO NOTHING", args...); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) dropTerms(ctx context.Context, uuid string, terms []selection.Term) error {
	for some := range slices.Chunk(terms, termsAtOnce) {
		if err := s.doLater(ctx, "summary_terms", "DELETE FROM summary_terms WHERE term IN "+placeholders(len(some))+" AND node_uuid = ?", append(termArgs(some), uuid)...); err != nil {
			return err
		}
	}
	return nil
}
