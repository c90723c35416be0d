package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/internal/platform/fault"
)

// Page selects part of a list of nodes or ports.
type Page struct {
	Limit      int
	Marker     string // the UUID of the last item seen
	SortKey    string // empty or "id" is the order of creation
	Descending bool
}

// where collects the conditions of a query.
type where struct {
	conditions []string
	args       []any
}

func (w *where) and(condition string, args ...any) {
	w.conditions = append(w.conditions, condition)
	w.args = append(w.args, args...)
}

func (w *where) String() string {
	if len(w.conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(w.conditions, " AND ")
}

// page reads rows by key rather than by offset, so that a late page costs what the first does.
func (s *Store) page(ctx context.Context, into any, table, fields string, sortable []string, filter where, p Page) error {
	key := cmp.Or(p.SortKey, "id")
	if key == "id" {
		key = "created_at"
	}
	if !slices.Contains(sortable, key) {
		return fault.Invalid.Errorf("cannot sort %s by %q; use one of %s", table, key, strings.Join(sortable, ", "))
	}
	after, direction := ">", "ASC"
	if p.Descending {
		after, direction = "<", "DESC"
	}
	if p.Marker != "" {
		var last any
		if err := s.get(ctx, &last, fmt.Sprintf("SELECT %s FROM %s WHERE uuid = ?", key, table), p.Marker); err != nil {
			return missing(err, "marker %s is not among the %s", p.Marker, table)
		}
		filter.and(fmt.Sprintf("(%s, uuid) %s (?, ?)", key, after), last, p.Marker)
	}
	query := fmt.Sprintf("SELECT %s FROM %s%s ORDER BY %s %s, uuid %[5]s LIMIT ?", fields, table, &filter, key, direction)
	return s.list(ctx, into, query, append(filter.args, p.Limit)...)
}
