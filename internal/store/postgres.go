package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"muster/internal/platform/secret"
)

// When a context ends, lib/pq asks the server to cancel the statement, and goes on waiting
// for the reply. A frozen server or a silent network never sends one. So the connections in
// this file also put a deadline on their socket.

const (
	postgresConnections = 12
	// cancelGrace is how long after a call's deadline the server may still confirm the cancellation.
	cancelGrace = 250 * time.Millisecond
)

// postgresServer opens connections to the server behind one URL.
type postgresServer struct {
	config pq.Config
	// timeout is for the calls that come without a deadline, such as a commit.
	timeout time.Duration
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

func openPostgres(config pq.Config, timeout time.Duration) *sqlx.DB {
	return sqlx.NewDb(sql.OpenDB(&postgresServer{config: config, timeout: timeout}), "postgres")
}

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
	opened := &postgresConn{pqConn: conn.(pqConn), server: p, socket: sockets.latest.Load(), generation: generation}
	opened.socket.failed = opened.retireGeneration
	return opened, nil
}

// socketDialer gives access to the socket that lib/pq opens.
type socketDialer struct{ latest atomic.Pointer[socket] }

func (d *socketDialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	opened := &socket{Conn: conn, failed: func() {}}
	d.latest.Store(opened)
	return opened, nil
}

func (d *socketDialer) Dial(network, address string) (net.Conn, error) {
	return d.DialContext(context.Background(), network, address)
}

func (d *socketDialer) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return d.DialContext(ctx, network, address)
}

func (d *socketDialer) closeLatest() {
	if latest := d.latest.Load(); latest != nil {
		_ = latest.Close() // lib/pq may have closed it already.
	}
}

// socket tells its owner when the server is silent or gone.
type socket struct {
	net.Conn
	failed func()
}

func (s *socket) Read(into []byte) (int, error) {
	count, err := s.Conn.Read(into)
	s.note(err)
	return count, err
}

func (s *socket) Write(data []byte) (int, error) {
	count, err := s.Conn.Write(data)
	s.note(err)
	return count, err
}

func (s *socket) note(err error) {
	closedByUs := errors.Is(err, net.ErrClosed)
	if err != nil && !closedByUs {
		s.failed()
	}
}

type pqConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.Validator
}

// postgresConn is a connection of lib/pq's whose every call ends by its deadline.
type postgresConn struct {
	pqConn
	server     *postgresServer
	socket     *socket
	generation int64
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
	result, err := c.pqConn.ExecContext(ctx, query, args)
	c.leaveIfReadOnly(err)
	return result, err
}

func (c *postgresConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	c.setDeadline(ctx)
	rows, err := c.pqConn.QueryContext(ctx, query, args)
	c.leaveIfReadOnly(err)
	return rows, err
}

// BeginTx gets the context of the whole transaction, whose deadline may be far off.
func (c *postgresConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	beginning, cancel := context.WithTimeout(ctx, c.server.timeout)
	defer cancel()
	c.setDeadline(beginning)
	// lib/pq need not watch ctx: each statement has its own, and database/sql rolls back when ctx ends.
	tx, err := c.pqConn.BeginTx(context.WithoutCancel(ctx), options)
	if err != nil {
		c.leaveIfReadOnly(err)
		return nil, err
	}
	return postgresTx{tx: tx, conn: c}, nil
}

func (c *postgresConn) IsValid() bool {
	return c.generation == c.server.generation.Load() && c.pqConn.IsValid()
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

type postgresTx struct {
	tx   driver.Tx
	conn *postgresConn
}

func (t postgresTx) Commit() error {
	t.conn.setDeadline(context.Background())
	return t.tx.Commit()
}

func (t postgresTx) Rollback() error {
	t.conn.setDeadline(context.Background())
	return t.tx.Rollback()
}
