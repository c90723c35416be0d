package store

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"
	"golang.org/x/sync/semaphore"
)

// pool gives out connections in the order in which they were asked for.
// database/sql serves its waiters at random, so that in a burst some wait many times as long as the rest.
type pool struct {
	*sqlx.DB
	// queue has a place for each connection.
	queue *semaphore.Weighted
	// outerQueue comes before it for ordinary work. So an urgent call waits for only as many of those as there are connections.
	outerQueue *semaphore.Weighted
	// urgentCalls counts those that have a connection or wait for one.
	urgentCalls atomic.Int64
	// besideUrgent has the one place that is left for ordinary work while there are any.
	besideUrgent *semaphore.Weighted
}

// longestYield bounds the wait for besideUrgent, so that one long query there does not hold up the rest.
const longestYield = 50 * time.Millisecond

func newPool(db *sqlx.DB, size int) *pool {
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return &pool{
		DB:           db,
		queue:        semaphore.NewWeighted(int64(size)),
		outerQueue:   semaphore.NewWeighted(int64(size)),
		besideUrgent: semaphore.NewWeighted(1),
	}
}

type urgent struct{}

// Urgently marks calls that go ahead of ordinary work, and slow it while they last.
func Urgently(ctx context.Context) context.Context { return context.WithValue(ctx, urgent{}, true) }

func isUrgent(ctx context.Context) bool { return ctx.Value(urgent{}) != nil }

// take waits for a connection until ctx ends.
func (p *pool) take(ctx context.Context) (conn *sqlx.Conn, giveBack func(), err error) {
	leaveOuterQueue, err := p.admit(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := p.queue.Acquire(ctx, 1); err != nil {
		leaveOuterQueue()
		return nil, nil, err
	}
	leave := func() {
		p.queue.Release(1)
		leaveOuterQueue()
	}
	conn, err = p.Connx(ctx)
	if err != nil {
		leave()
		return nil, nil, err
	}
	return conn, func() {
		_ = conn.Close() // It only returns the connection to the pool.
		leave()
	}, nil
}

// admit returns once a call may join the queue for connections. An urgent one may at once.
func (p *pool) admit(ctx context.Context) (leave func(), err error) {
	if isUrgent(ctx) {
		p.urgentCalls.Add(1)
		return func() { p.urgentCalls.Add(-1) }, nil
	}
	if err := p.outerQueue.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	hasPlace := p.urgentCalls.Load() > 0 && p.awaitPlaceBesideUrgent(ctx)
	return func() {
		if hasPlace {
			p.besideUrgent.Release(1)
		}
		p.outerQueue.Release(1)
	}, nil
}

// awaitPlaceBesideUrgent reports whether it has taken the place. Otherwise the call has waited long enough.
func (p *pool) awaitPlaceBesideUrgent(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, longestYield)
	defer cancel()
	return p.besideUrgent.Acquire(ctx, 1) == nil
}
