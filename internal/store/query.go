package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// get reads one row. No row is fault.NotFound.
func (s *Store) get(ctx context.Context, into any, query string, args ...any) error {
	return s.run(ctx, s.readers, func(db sqlx.ExtContext) error {
		return sqlx.GetContext(ctx, db, into, db.Rebind(query), storable(args)...)
	})
}

// list reads rows into a slice.
func (s *Store) list(ctx context.Context, into any, query string, args ...any) error {
	return s.run(ctx, s.readers, func(db sqlx.ExtContext) error {
		return sqlx.SelectContext(ctx, db, into, db.Rebind(query), storable(args)...)
	})
}

// exec changes rows, and returns how many.
func (s *Store) exec(ctx context.Context, query string, args ...any) (changed int64, err error) {
	err = s.run(ctx, s.writers, func(db sqlx.ExtContext) error {
		result, err := db.ExecContext(ctx, db.Rebind(query), storable(args)...)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	return changed, err
}

// do is exec for callers that need no count.
func (s *Store) do(ctx context.Context, query string, args ...any) error {
	_, err := s.exec(ctx, query, args...)
	return err
}

// insert adds a row from a struct with db tags. It reports false if a unique key is taken.
func (s *Store) insert(ctx context.Context, table string, row any) (bool, error) {
	names, values := columns(row)
	added, err := s.exec(ctx, fmt.Sprintf("INSERT INTO %s (%s) VALUES %s ON CONFLICT DO NOTHING",
		table, strings.Join(names, ", "), marks(len(names))), values...)
	return added == 1, err
}

// replace overwrites the row whose key is the struct's first field.
func (s *Store) replace(ctx context.Context, table string, row any) error {
	names, values := columns(row)
	return s.do(ctx, fmt.Sprintf("UPDATE %s SET %s = ? WHERE %s = ?", table, strings.Join(names[1:], " = ?, "), names[0]),
		append(values[1:], values[0])...)
}

// update is replace that writes only the columns that differ, which spares their indexes.
func (s *Store) update(ctx context.Context, table string, before, after any) error {
	names, old := columns(before)
	_, values := columns(after)
	var sets []string
	var args []any
	for i, name := range names {
		if old[i] != values[i] {
			sets, args = append(sets, name+" = ?"), append(args, values[i])
		}
	}
	if len(sets) == 0 {
		return nil
	}
	return s.do(ctx, fmt.Sprintf("UPDATE %s SET %s WHERE %s = ?", table, strings.Join(sets, ", "), names[0]), append(args, values[0])...)
}

// forUpdate ends a SELECT whose rows the transaction will change. A SQLite
// transaction holds the whole database already.
func (s *Store) forUpdate() string {
	if s.writers.DriverName() == "postgres" {
		return " FOR NO KEY UPDATE"
	}
	return ""
}

func (s *Store) run(ctx context.Context, pool *sqlx.DB, statement func(sqlx.ExtContext) error) error {
	if s.tx != nil {
		return classify(statement(s.tx))
	}
	return patiently(ctx, func() error { return classify(statement(pool)) })
}

func columns(row any) (names []string, values []any) {
	for field, value := range reflect.ValueOf(row).Fields() {
		names, values = append(names, field.Tag.Get("db")), append(values, value.Interface())
	}
	return names, values
}

// marks returns "(?, ?, ?)", for n values.
func marks(n int) string { return "(" + strings.TrimSuffix(strings.Repeat("?, ", n), ", ") + ")" }

func anys[T any](items []T) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}

// storable replaces what PostgreSQL refuses in text: NUL, and bytes that are not UTF-8.
func storable(args []any) []any {
	clean := make([]any, len(args))
	for i, arg := range args {
		if value := reflect.ValueOf(arg); value.Kind() == reflect.String {
			arg = strings.ReplaceAll(strings.ToValidUTF8(value.String(), "\uFFFD"), "\x00", "\uFFFD")
		}
		clean[i] = arg
	}
	return clean
}

// classify gives a driver's error its kind.
func classify(err error) error {
	var postgres *pq.Error
	var lite *sqlite.Error
	switch {
	case err == nil:
		return nil
	case errors.Is(err, sql.ErrNoRows):
		return fault.NotFound.Wrap(err)
	case errors.As(err, &postgres):
		switch postgres.Code.Class() {
		case "23": // integrity
			return fault.Conflict.Wrap(err)
		case "40": // deadlock
			return errRaced
		case "08", "53", "57": // connection, resources, shutdown
			return fmt.Errorf("%w: %w", ErrDown, err)
		}
		return err
	case errors.As(err, &lite):
		switch lite.Code() & 0xff {
		case sqlite3.SQLITE_CONSTRAINT:
			return fault.Conflict.Wrap(err)
		case sqlite3.SQLITE_ERROR:
			return err
		}
		return fault.Unavailable.Errorf("database: %w", err)
	}
	return fmt.Errorf("%w: %w", ErrDown, err)
}

// missing puts an operator's words on a NotFound, and passes other errors through.
func missing(err error, format string, args ...any) error {
	if errors.Is(err, fault.NotFound) {
		return fault.NotFound.Errorf(format, args...)
	}
	return err
}

// seal encrypts a value as JSON. List each column that holds the result in sealedColumns.
func (s *Store) seal(value any) (string, error) {
	plain, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	return s.keys.Seal(plain), nil
}

func (s *Store) unseal(sealed string, into any) error {
	plain, err := s.keys.Open(sealed)
	if err != nil {
		return err
	}
	return jsondoc.Decode(plain, into)
}
