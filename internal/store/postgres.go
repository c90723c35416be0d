package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/netip"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"muster/internal/platform/secret"
	"muster/internal/platform/stmtcache"
)

// When a context ends, lib/pq asks the server to cancel the statement, and goes on waiting
// for the reply. A frozen server or a silent network never sends one. So the connections in
// this file also put a deadline on their socket.

// cancelGrace is how long after a call's deadline the server may still confirm the cancellation.
const cancelGrace = 250 * time.Millisecond

// postgresConnections is two for each core, from 4 to 12. More would only wait for the CPU, where
// a ramdisk's report cannot go first, and each would have to prepare every statement.
func postgresConnections() int { return min(max(2*runtime.GOMAXPROCS(0), 4), 12) }

// postgresServer opens connections to the server behind one URL.
type postgresServer struct {
	config pq.Config
	// timeout is for the calls that come without a deadline, such as a commit.
	timeout time.Duration
	// prepares makes a connection keep prepared statements, if it leads straight to PostgreSQL.
	prepares bool
	// generation grows when a connection turns out dead or read-only. The others are most
	// likely the same, so those of earlier generations are closed without being tried.
	generation atomic.Int64
}

func parsePostgresURL(databaseURL string, timeout time.Duration) (pq.Config, error) {
	config, err := pq.NewConfig(databaseURL)
	if err != nil {
		return pq.Config{}, fmt.Errorf("setting database.url: %s", secret.MaskText(err.Error()))
	}
	// This sends a statement together with its values. Sent apart, PgBouncer may give them to different backends.
	config.BinaryParameters = true
	if config.ConnectTimeout <= 0 {
		config.ConnectTimeout = timeout
	}
	return config, nil
}

func openPostgres(server *postgresServer) *sqlx.DB { return sqlx.NewDb(sql.OpenDB(server), "postgres") }

func (*postgresServer) Driver() driver.Driver { return &pq.Driver{} }

func (p *postgresServer) Connect(ctx context.Context) (driver.Conn, error) {
	connector, err := pq.NewConnectorConfig(p.config)
	if err != nil {
		return nil, err
	}
	generation := p.generation.Load()
	sockets := &socketDialer{}
	connector.Dialer(sockets)
	stopWatching := context.AfterFunc(ctx, sockets.closeLatest) // lib/pq ignores ctx while it logs in.
	conn, err := connector.Connect(ctx)
	stopWatching()
	if err != nil {
		return nil, connectError{cause: err}
	}
	opened := &postgresConn{pqConn: conn.(pqConn), server: p, dialer: sockets, socket: sockets.latest.Load(), generation: generation}
	opened.socket.failed = opened.retireGeneration
	sockets.connected.Store(true)
	if p.prepares {
		if err := opened.prepareIfDirect(ctx); err != nil {
			return nil, errors.Join(err, opened.Close())
		}
	}
	return opened, nil
}

type pqConn interface {
	driver.Conn
	driver.Tx
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.Validator
}

// postgresConn is a connection of lib/pq's whose every call ends by its deadline.
type postgresConn struct {
	pqConn
	server     *postgresServer
	dialer     *socketDialer
	socket     *socket
	generation int64
	// statements is nil if they are sent unprepared.
	statements *stmtcache.Cache
}

// prepareIfDirect turns prepared statements on if the server sees our own socket as its client. Otherwise
// PgBouncer may be between us, and may give each transaction to a backend that has not prepared them.
func (c *postgresConn) prepareIfDirect(ctx context.Context) error {
	ours, err := netip.ParseAddrPort(c.socket.LocalAddr().String())
	if err != nil {
		return nil //nolint:nilerr // A Unix socket has no address to compare.
	}
	result, err := c.ExecContext(ctx, "SELECT WHERE host(inet_client_addr()) = $1 AND inet_client_port() = $2", []driver.NamedValue{
		{Ordinal: 1, Value: ours.Addr().String()},
		{Ordinal: 2, Value: int64(ours.Port())},
	})
	if err != nil {
		return err
	}
	matched, err := result.RowsAffected()
	if matched == 1 {
		c.statements = stmtcache.New(c.pqConn)
	}
	return err
}

// isWorthPreparing leaves out long lists of values, whose lengths seldom repeat and whose plans are large.
func (c *postgresConn) isWorthPreparing(args []driver.NamedValue) bool {
	const mostArgs = 200
	return c.statements != nil && len(args) <= mostArgs
}

// setDeadline bounds the next call, and the reading of its rows.
func (c *postgresConn) setDeadline(ctx context.Context) {
	deadline, ok := ctx.Deadline()
	if !ok {
		deadline = time.Now().Add(c.server.timeout)
	}
	_ = c.socket.SetDeadline(deadline.Add(cancelGrace)) // On a closed socket the call itself fails.
}

func (c *postgresConn) retireGeneration() {
	c.server.generation.CompareAndSwap(c.generation, c.generation+1)
}

// leaveIfReadOnly makes the next attempt connect anew, as the address may lead to a primary by then.
func (c *postgresConn) leaveIfReadOnly(err error) {
	if isReadOnly(err) {
		c.retireGeneration()
	}
}

func (c *postgresConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	c.setDeadline(ctx)
	result, err := c.exec(ctx, query, args)
	c.leaveIfReadOnly(err)
	return result, err
}

func (c *postgresConn) exec(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if !c.isWorthPreparing(args) {
		return c.pqConn.ExecContext(ctx, query, args)
	}
	stmt, err := c.statements.Statement(query)
	if err != nil {
		return nil, err
	}
	return stmt.ExecContext(ctx, args)
}

func (c *postgresConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	c.setDeadline(ctx)
	rows, err := c.query(ctx, query, args)
	c.leaveIfReadOnly(err)
	return rows, err
}

func (c *postgresConn) query(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if !c.isWorthPreparing(args) {
		return c.pqConn.QueryContext(ctx, query, args)
	}
	stmt, err := c.statements.Statement(query)
	if err != nil {
		return nil, err
	}
	return stmt.QueryContext(ctx, args)
}

// BeginTx gets the context of the whole transaction, whose deadline may be far off.
//
// It also limits how long we may be silent, so that a frozen process loses its locks. That is set for
// each transaction, as PgBouncer shares a session, and its settings, among clients.
func (c *postgresConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if options != (driver.TxOptions{}) {
		return nil, errors.New("a transaction takes no options")
	}
	beginning, cancel := context.WithTimeout(ctx, c.server.timeout)
	defer cancel()
	c.setDeadline(beginning)
	begin := fmt.Sprintf("BEGIN READ WRITE; SET LOCAL idle_in_transaction_session_timeout = %d", (2 * c.server.timeout).Milliseconds())
	// lib/pq need not watch ctx: each statement has its own, and database/sql rolls back when ctx ends.
	if _, err := c.pqConn.ExecContext(context.WithoutCancel(ctx), begin, nil); err != nil {
		c.leaveIfReadOnly(err)
		_ = c.Rollback() // If this fails too, lib/pq marks the connection as bad.
		return nil, err
	}
	return postgresTx{conn: c}, nil
}

// IsValid is false after a request to cancel, which may yet reach a later statement.
func (c *postgresConn) IsValid() bool {
	return c.generation == c.server.generation.Load() && !c.dialer.cancelled.Load() && c.pqConn.IsValid()
}

// ResetSession is called before a connection is used again.
func (c *postgresConn) ResetSession(context.Context) error {
	if !c.IsValid() {
		return driver.ErrBadConn
	}
	return nil
}

func (c *postgresConn) Close() error {
	_ = c.socket.SetDeadline(time.Now().Add(cancelGrace)) // lib/pq sends a last message.
	return c.pqConn.Close()
}

type postgresTx struct{ conn *postgresConn }

func (t postgresTx) Commit() error {
	t.conn.setDeadline(context.Background())
	return t.conn.Commit()
}

func (t postgresTx) Rollback() error {
	t.conn.setDeadline(context.Background())
	return t.conn.Rollback()
}
