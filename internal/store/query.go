package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"
	"golang.org/x/sync/errgroup"
)

// get reads one row. No row is fault.NotFound.
func (s *Store) get(ctx context.Context, into any, query string, args ...any) error {
	return s.execute(ctx, s.readers, func(ctx context.Context, db session) error {
		return sqlx.GetContext(ctx, db, into, db.Rebind(query), storable(args)...)
	})
}

// list reads rows into a slice. sqlx empties it first, so a second attempt adds no row twice.
func (s *Store) list(ctx context.Context, into any, query string, args ...any) error {
	return s.execute(ctx, s.readers, func(ctx context.Context, db session) error {
		return sqlx.SelectContext(ctx, db, into, db.Rebind(query), storable(args)...)
	})
}

// listIn runs a query that ends in "IN " for any number of values.
func listIn[Row any](ctx context.Context, s *Store, query string, values []string) (all []Row, err error) {
	const atOnce = 500 // SQLite's driver takes quadratic time over a statement's arguments.
	for some := range slices.Chunk(values, atOnce) {
		var rows []Row
		if err := s.list(ctx, &rows, query+placeholders(len(some)), asArgs(some)...); err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}

// exec changes rows, and returns how many.
func (s *Store) exec(ctx context.Context, query string, args ...any) (changed int64, err error) {
	if s.tx == nil {
		// A statement that is repeated after a lost reply gives the wrong count. A transaction finds out whether to repeat.
		err = s.Atomically(ctx, func(tx *Store) error {
			changed, err = tx.exec(ctx, query, args...)
			if err != nil {
				return err
			}
			if changed == 0 && tx.mayBeSaved {
				return errors.New("no row changed")
			}
			return nil
		})
		return changed, err
	}
	err = s.execute(ctx, s.writers, func(ctx context.Context, db session) error {
		result, err := db.ExecContext(ctx, db.Rebind(query), storable(args)...)
		if err != nil {
			return err
		}
		changed, err = result.RowsAffected()
		return err
	})
	if table, audited := auditedTable(ctx, query); audited && changed > 0 {
		s.notes.addTable(table)
	}
	return changed, err
}

// do is exec for callers that need no count. Outside a transaction the statement may take effect twice.
func (s *Store) do(ctx context.Context, query string, args ...any) error {
	if _, audited := auditedTable(ctx, query); audited || s.isSQLite() {
		_, err := s.exec(ctx, query, args...)
		return err
	}
	return s.execute(ctx, s.writers, func(ctx context.Context, db session) error {
		_, err := db.ExecContext(ctx, db.Rebind(query), storable(args)...)
		return err
	})
}

// insert adds a row from a struct with db tags. It reports false if a unique key is taken.
func (s *Store) insert(ctx context.Context, table string, row any) (bool, error) {
	names, values := columns(row)
	added, err := s.exec(ctx, fmt.Sprintf("INSERT INTO %s (%s) VALUES %s ON CONFLICT DO NOTHING",
		table, strings.Join(names, ", "), placeholders(len(names))), values...)
	return added == 1, err
}

// insertOrRace is insert where a taken key means that another transaction came first. Atomically then starts again.
func (s *Store) insertOrRace(ctx context.Context, table string, row any) error {
	added, err := s.insert(ctx, table, row)
	if err != nil {
		return err
	}
	if !added {
		return errRaced
	}
	return nil
}

// insertAll adds rows from structs with db tags, many in each statement, as doLater does.
func insertAll[Row any](ctx context.Context, s *Store, table string, rows []Row) error {
	for some := range slices.Chunk(rows, 50) {
		var names []string
		var args []any
		for _, row := range some {
			var values []any
			names, values = columns(row)
			args = append(args, values...)
		}
		if err := s.doLater(ctx, table, fmt.Sprintf("INSERT INTO %s (%s) VALUES %s", table, strings.Join(names, ", "), rowsOf(len(some), len(names))), args...); err != nil {
			return err
		}
	}
	return nil
}

// replace overwrites the row whose key is the struct's first field.
func (s *Store) replace(ctx context.Context, table string, row any) error {
	names, values := columns(row)
	return s.do(ctx, fmt.Sprintf("UPDATE %s SET %s = ? WHERE %s = ?", table, strings.Join(names[1:], " = ?, "), names[0]),
		append(values[1:], values[0])...)
}

// update is replace that writes only the columns that differ, which spares their indexes.
func (s *Store) update(ctx context.Context, table string, before, after any) error {
	query, args := updateOf(table, before, after)
	if query == "" {
		return nil
	}
	return s.do(ctx, query, args...)
}

// updateLater is update as doLater does it.
func (s *Store) updateLater(ctx context.Context, table string, before, after any) error {
	query, args := updateOf(table, before, after)
	if query == "" {
		return nil
	}
	return s.doLater(ctx, table, query, args...)
}

// updateOf returns no query if nothing differs.
func updateOf(table string, before, after any) (query string, args []any) {
	names, old := columns(before)
	_, values := columns(after)
	var sets []string
	for i, name := range names {
		if old[i] != values[i] {
			sets = append(sets, name+" = ?")
			args = append(args, values[i])
		}
	}
	if len(sets) == 0 {
		return "", nil
	}
	return fmt.Sprintf("UPDATE %s SET %s WHERE %s = ?", table, strings.Join(sets, ", "), names[0]), append(args, values[0])
}

// forUpdate ends a SELECT whose rows the transaction will change. A SQLite
// transaction holds the whole database already.
func (s *Store) forUpdate() string {
	if s.isSQLite() {
		return ""
	}
	return " FOR NO KEY UPDATE"
}

// session is a connection, or a transaction on one.
type session interface {
	sqlx.QueryerContext
	sqlx.ExecerContext
	Rebind(query string) string
}

// statement sends one statement, and reads its result.
type statement func(context.Context, session) error

func (s *Store) execute(ctx context.Context, from *pool, send statement) error {
	if s.tx == nil {
		return s.withConnection(ctx, from, func(conn *sqlx.Conn) error { return s.runStatement(ctx, conn, send) })
	}
	if err := s.sendHeld(ctx); err != nil {
		return err
	}
	return s.runStatement(ctx, s.tx, send)
}

func (s *Store) runStatement(ctx context.Context, db session, send statement) error {
	statementCount.Inc()
	if s.isSQLite() {
		if err := ctx.Err(); err != nil {
			return classify(ctx, err)
		}
		// It waits only for the file's lock, which has its own limit. To watch ctx would take a goroutine.
		return classify(ctx, send(context.WithoutCancel(ctx), db))
	}
	limited, cancel := context.WithTimeout(ctx, s.limits.statement)
	defer cancel()
	return classify(ctx, send(limited, db))
}

// selectFrom begins a query for a struct with db tags. Every query names its columns,
// so that a column which a later release adds cannot break this one.
func selectFrom(table string, row any) string { return "SELECT " + fieldsOf(row) + " FROM " + table }

// fieldsOf returns a struct's db tags, with commas between them.
func fieldsOf(row any) string {
	names, _ := columns(row)
	return strings.Join(names, ", ")
}

// columns returns the db tags of a struct's fields, and their values.
func columns(row any) (names []string, values []any) {
	for field, value := range reflect.ValueOf(row).Fields() {
		names = append(names, field.Tag.Get("db"))
		values = append(values, value.Interface())
	}
	return names, values
}

// placeholders returns "(?, ?, ?)", for n values.
func placeholders(n int) string {
	return "(" + strings.TrimSuffix(strings.Repeat("?, ", n), ", ") + ")"
}

// rowsOf returns "(?, ?), (?, ?)", for an INSERT of several rows.
func rowsOf(count, width int) string {
	return strings.Join(slices.Repeat([]string{placeholders(width)}, count), ", ")
}

func asArgs[T any](items []T) []any {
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

// convert makes a value of each row. A long list is shared among the cores, so from must be safe for that.
func convert[Row, T any](rows []Row, from func(Row) (T, error)) ([]T, error) {
	const leastShare = 50
	share := max(leastShare, len(rows)/runtime.GOMAXPROCS(0)+1)
	items := make([]T, len(rows))
	convertShare := func(first int) (err error) {
		for i := first; i < min(first+share, len(rows)) && err == nil; i++ {
			items[i], err = from(rows[i])
		}
		return err
	}
	var others errgroup.Group
	for first := share; first < len(rows); first += share {
		others.Go(func() error { return convertShare(first) })
	}
	ownErr := convertShare(0)
	if err := cmp.Or(ownErr, others.Wait()); err != nil {
		return nil, err
	}
	return items, nil
}
