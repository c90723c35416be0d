package store

import (
	"context"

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
}

func newPool(db *sqlx.DB, size int) *pool {
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return &pool{DB: db, queue: semaphore.NewWeighted(int64(size)), outerQueue: semaphore.NewWeighted(int64(size))}
}

type urgent struct{}

// Urgently marks calls that go ahead of ordinary work when every connection is busy.
func Urgently(ctx context.Context) context.Context { return context.WithValue(ctx, urgent{}, true) }

func isUrgent(ctx context.Context) bool { return ctx.Value(urgent{}) != nil }

// take waits for a connection until ctx ends.
func (p *pool) take(ctx context.Context) (conn *sqlx.Conn, giveBack func(), err error) {
	leaveOuterQueue := func() {}
	if !isUrgent(ctx) {
		if err := p.outerQueue.Acquire(ctx, 1); err != nil {
			return nil, nil, err
		}
		leaveOuterQueue = func() { p.outerQueue.Release(1) }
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
