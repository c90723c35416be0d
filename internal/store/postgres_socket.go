package store

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"
)

// socketDialer gives access to the socket that lib/pq opens.
type socketDialer struct {
	latest atomic.Pointer[socket]
	// Once connected, lib/pq dials only to cancel a statement.
	connected, cancelled atomic.Bool
}

func (d *socketDialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if d.connected.Load() {
		return d.dialToCancel(ctx, network, address)
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	opened := &socket{Conn: conn, failed: func() {}}
	d.latest.Store(opened)
	return opened, nil
}

// dialToCancel bounds the request, for which the call of a prepared statement waits.
func (d *socketDialer) dialToCancel(ctx context.Context, network, address string) (net.Conn, error) {
	d.cancelled.Store(true)
	deadline := time.Now().Add(cancelGrace)
	conn, err := (&net.Dialer{Deadline: deadline}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	_ = conn.SetDeadline(deadline) // On a closed socket the request itself fails.
	return conn, nil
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
