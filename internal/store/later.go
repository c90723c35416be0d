package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// A round trip to PostgreSQL costs more than a small write does. So a transaction may hold writes back, and
// send them as one statement: before any other statement, and at the latest with the one that precedes its commit.

// heldWrites are those of one transaction. They run in no order, and none sees what another does.
type heldWrites struct {
	tables     []string
	statements []string
	args       []any
}

// doLater is do for a write that changes one table, reads no other, and whose error the caller only passes on.
// That error may come from a later call.
func (s *Store) doLater(ctx context.Context, table, query string, args ...any) error {
	if s.held == nil {
		return s.do(ctx, query, args...)
	}
	if slices.Contains(s.held.tables, table) {
		if err := s.sendHeld(ctx); err != nil {
			return err
		}
	}
	if !slices.Contains(quietTables, table) {
		s.notes.addTable(table)
	}
	s.held.tables = append(s.held.tables, table)
	s.held.statements = append(s.held.statements, query)
	s.held.args = append(s.held.args, args...)
	return nil
}

// takeWith returns one statement that makes the held writes and then a query without arguments. They are then no longer held.
func (h *heldWrites) takeWith(query string) (statement string, args []any) {
	if len(h.statements) == 0 {
		return query, nil
	}
	parts := make([]string, len(h.statements))
	for i, write := range h.statements {
		parts[i] = fmt.Sprintf("write%d AS (%s)", i, write)
	}
	args = h.args
	*h = heldWrites{}
	return "WITH " + strings.Join(parts, ", ") + " " + query, args
}

func (s *Store) sendHeld(ctx context.Context) error {
	if s.held == nil || len(s.held.statements) == 0 {
		return nil
	}
	query, args := s.held.takeWith("SELECT")
	return s.runStatement(ctx, s.tx, func(ctx context.Context, db session) error {
		_, err := db.ExecContext(ctx, db.Rebind(query), storable(args)...)
		return err
	})
}
