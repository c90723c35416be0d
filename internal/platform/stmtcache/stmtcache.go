// Package stmtcache keeps a connection's prepared statements, since a database takes longer to parse and plan
// most statements than to run them. database/sql cannot: it would need a second connection to prepare a
// statement during a transaction.
package stmtcache

import (
	"database/sql/driver"
	"errors"
)

// Statement is a driver's prepared statement.
type Statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// Cache holds the statements of one connection.
type Cache struct {
	conn       driver.Conn
	statements map[string]Statement
}

// New returns an empty cache.
func New(conn driver.Conn) *Cache { return &Cache{conn: conn, statements: map[string]Statement{}} }

// maxCached is well above the number of fixed queries. Those with a list of values come in any number.
const maxCached = 256

// Statement prepares a query, unless it has been.
func (c *Cache) Statement(query string) (Statement, error) {
	if stmt, ok := c.statements[query]; ok {
		return stmt, nil
	}
	if len(c.statements) >= maxCached {
		if err := c.Clear(); err != nil {
			return nil, err
		}
	}
	stmt, err := c.conn.Prepare(query)
	if err != nil {
		return nil, err
	}
	c.statements[query] = stmt.(Statement)
	return c.statements[query], nil
}

// Clear closes every statement.
func (c *Cache) Clear() (err error) {
	for _, stmt := range c.statements {
		err = errors.Join(err, stmt.Close())
	}
	clear(c.statements)
	return err
}
