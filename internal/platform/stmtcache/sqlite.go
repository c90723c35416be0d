package stmtcache

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"modernc.org/sqlite"
)

// OpenSQLite returns a pool of connections that each have a Cache.
func OpenSQLite(dsn string) *sql.DB { return sql.OpenDB(sqliteFile(dsn)) }

type sqliteFile string

func (sqliteFile) Driver() driver.Driver { return &sqlite.Driver{} }

func (f sqliteFile) Connect(context.Context) (driver.Conn, error) {
	conn, err := f.Driver().Open(string(f))
	if err != nil {
		return nil, err
	}
	return &cachingConn{sqliteConn: conn.(sqliteConn), cache: New(conn)}, nil
}

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
}

type cachingConn struct {
	sqliteConn
	cache *Cache
}

// Statements are short, so they run to their end rather than pay for a way to be interrupted.

func (c *cachingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	stmt, err := c.cache.Statement(query)
	if err != nil {
		return nil, err
	}
	return stmt.ExecContext(context.WithoutCancel(ctx), args)
}

func (c *cachingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	stmt, err := c.cache.Statement(query)
	if err != nil {
		return nil, err
	}
	return stmt.QueryContext(context.WithoutCancel(ctx), args)
}

func (c *cachingConn) Close() error { return errors.Join(c.cache.Clear(), c.sqliteConn.Close()) }
