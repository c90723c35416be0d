package store

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"muster/internal/platform/fault"
)

// SQLite has one writer, and a commit takes longer than most changes, as it waits for the disk. So the changes
// that queue for the writer share a commit. Each is made under a savepoint, and leaves the transaction open. Its
// caller then queues again, and commits unless another caller has. No caller gets its answer before that.

// sharedTransaction is a transaction of SQLite's. Only the holder of the writer's connection adds to it.
type sharedTransaction struct {
	// ended is cancelled at the transaction's end. Its cause is errCommitted, or why the changes are lost.
	ended context.Context
	end   context.CancelCauseFunc
}

var errCommitted = errors.New("committed")

// atomicallyInSQLite is Atomically for SQLite.
func (s *Store) atomicallyInSQLite(ctx context.Context, work func(tx *Store) error) error {
	return s.withRetries(ctx, func(patience time.Duration) (err error) {
		conn, giveBack, err := connect(ctx, s.writers, patience)
		if err != nil {
			return err
		}
		if err := s.shared.beginUnlessOpen(ctx, conn); err != nil {
			giveBack()
			return err
		}
		joined := *s.shared
		defer func() {
			giveBack()
			// A refusal waits too, as it may rest on another caller's change that is then lost.
			err = cmp.Or(joined.awaitCommit(ctx, s.writers), err)
		}()
		bound := *s
		bound.tx = conn
		return joined.underSavepoint(conn, func() error { return work(&bound) })
	})
}

func (t *sharedTransaction) isOpen() bool { return t.ended != nil && t.ended.Err() == nil }

func (t *sharedTransaction) beginUnlessOpen(ctx context.Context, conn *sqlx.Conn) error {
	if t.isOpen() {
		return nil
	}
	transactionCount.Inc()
	if _, err := conn.ExecContext(ctx, "BEGIN IMMEDIATE"); err != nil {
		return classify(ctx, err)
	}
	t.ended, t.end = context.WithCancelCause(context.Background())
	return nil
}

// underSavepoint undoes work that fails or panics, and keeps the transaction's other changes.
func (t *sharedTransaction) underSavepoint(conn *sqlx.Conn, work func() error) (err error) {
	if err := sendAll(conn, "SAVEPOINT change"); err != nil {
		t.abandon(conn, err)
		return err
	}
	closing := []string{"ROLLBACK TO change", "RELEASE change"}
	defer func() {
		// After some errors, such as a full disk, SQLite has rolled back everything, and the savepoint has gone.
		if gone := sendAll(conn, closing...); gone != nil {
			t.abandon(conn, cmp.Or(err, gone))
		}
	}()
	if err := work(); err != nil {
		return err
	}
	closing = []string{"RELEASE change"}
	return nil
}

// awaitCommit returns nil once the transaction is on disk. It outlasts ctx, as the caller must learn what was saved.
func (t *sharedTransaction) awaitCommit(ctx context.Context, writers *pool) error {
	untilEnded := t.ended
	if isUrgent(ctx) {
		untilEnded = Urgently(untilEnded)
	}
	conn, giveBack, err := writers.take(untilEnded)
	if err == nil {
		t.commit(conn)
		giveBack()
	} else {
		t.end(unusable(err)) // This changes nothing if another caller has ended it.
	}
	if cause := context.Cause(t.ended); !errors.Is(cause, errCommitted) {
		return cause
	}
	return nil
}

func (t *sharedTransaction) commit(conn *sqlx.Conn) {
	if !t.isOpen() {
		return
	}
	if err := sendAll(conn, "COMMIT"); err != nil {
		t.abandon(conn, err)
		return
	}
	t.end(errCommitted)
}

// abandon fails every change of the transaction. That is our trouble, whichever of them has met it.
func (t *sharedTransaction) abandon(conn *sqlx.Conn, cause error) {
	_ = sendAll(conn, "ROLLBACK") // SQLite may have done that already.
	t.end(fault.Ours(cause))
}

// sendAll sends statements that must go out even if the caller has given up.
func sendAll(conn *sqlx.Conn, statements ...string) error {
	ctx := context.Background()
	for _, statement := range statements {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return classify(ctx, err)
		}
	}
	return nil
}
