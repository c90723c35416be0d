// Package stmtcache opens SQLite with connections that cache their prepared statements, since SQLite
// takes longer to parse most statements than to run them. database/sql cannot: it would need a second
// connection to prepare a statement during a transaction.
package stmtcache

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"modernc.org/sqlite"
)

// Open returns a pool of such connections.
func Open(dsn string) *sql.DB { return sql.OpenDB(sqliteFile(dsn)) }

type sqliteFile string

func (sqliteFile) Driver() driver.Driver { return &sqlite.Driver{} }

func (f sqliteFile) Connect(context.Context) (driver.Conn, error) {
	conn, err := f.Driver().Open(string(f))
	if err != nil {
		return nil, err
	}
	return &cachingConn{sqliteConn: conn.(sqliteConn), cached: map[string]sqliteStmt{}}, nil
}

type (
	sqliteConn interface {
		driver.Conn
		driver.ConnBeginTx
	}
	sqliteStmt interface {
		driver.Stmt
		driver.StmtExecContext
		driver.StmtQueryContext
	}
)

type cachingConn struct {
	sqliteConn
	cached map[string]sqliteStmt
}

// maxCached is well above the number of fixed queries. Those with a list of values come in any number.
const maxCached = 256

func (c *cachingConn) statement(query string) (sqliteStmt, error) {
	if stmt, ok := c.cached[query]; ok {
		return stmt, nil
	}
	if len(c.cached) >= maxCached {
		if err := c.closeStatements(); err != nil {
			return nil, err
		}
	}
	stmt, err := c.Prepare(query)
	if err != nil {
		return nil, err
	}
	c.cached[query] = stmt.(sqliteStmt)
	return c.cached[query], nil
}

// Statements are short, so they run to their end rather than pay for a way to be interrupted.

func (c *cachingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	stmt, err := c.statement(query)
	if err != nil {
		return nil, err
	}
	return stmt.ExecContext(context.WithoutCancel(ctx), args)
}

func (c *cachingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	stmt, err := c.statement(query)
	if err != nil {
		return nil, err
	}
	return stmt.QueryContext(context.WithoutCancel(ctx), args)
}

func (c *cachingConn) closeStatements() (err error) {
	for _, stmt := range c.cached {
		err = errors.Join(err, stmt.Close())
	}
	clear(c.cached)
	return err
}

func (c *cachingConn) Close() error { return errors.Join(c.closeStatements(), c.sqliteConn.Close()) }
