package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"time"

	"github.com/jmoiron/sqlx"
	"modernc.org/sqlite"
)

const sqliteScheme = "sqlite://"

// SQLiteURL returns the URL that opens a SQLite file.
func SQLiteURL(path string) string { return sqliteScheme + path }

// sqlitePools opens a file. A write waits for another process's lock for up to lockWait.
func sqlitePools(path string, lockWait time.Duration) (readers, writers *sqlx.DB, err error) {
	path, err = filepath.Abs(path)
	if err != nil {
		return nil, nil, err
	}
	// synchronous=full, because what we have acknowledged must survive a power cut.
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: fmt.Sprintf("_txlock=immediate&_pragma=busy_timeout(%d)", lockWait.Milliseconds()) +
		"&_pragma=journal_mode(wal)&_pragma=synchronous(full)&_pragma=foreign_keys(1)"}
	pool := func(size int) *sqlx.DB {
		db := sqlx.NewDb(sql.OpenDB(sqliteFile(dsn.String())), "sqlite")
		db.SetMaxOpenConns(size)
		db.SetMaxIdleConns(size)
		return db
	}
	return pool(4), pool(1), nil
}

// sqliteFile opens connections that cache their prepared statements, since SQLite takes longer to
// parse one of ours than to run it. database/sql cannot: it would need a second
// connection to prepare a statement during a transaction.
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

// maxCached is well above our fixed queries. Those with a list of values come in any number.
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
