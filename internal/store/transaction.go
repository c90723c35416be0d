package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"muster/internal/platform/fault"
)

// Atomically runs work in one transaction, or in the current one. Work must use only
// the store it is given, and may be run again.
func (s *Store) Atomically(ctx context.Context, work func(tx *Store) error) error {
	if s.tx != nil {
		return work(s)
	}
	work = withAudit(ctx, work)
	if s.isSQLite() {
		return s.atomicallyInSQLite(ctx, work)
	}
	return s.atomicallyInPostgres(ctx, work)
}

func (s *Store) atomicallyInPostgres(ctx context.Context, work func(tx *Store) error) error {
	var unanswered *transactionID // of a commit that got no reply
	var mayBeSaved bool
	err := s.withConnection(ctx, s.writers, func(conn *sqlx.Conn) error {
		if unanswered != nil {
			status, err := s.statusOf(ctx, conn, *unanswered)
			if err != nil {
				return err
			}
			switch status {
			case committed:
				return nil
			case inProgress:
				return fmt.Errorf("%w: a commit has yet to end", ErrDown)
			case aborted:
			default:
				mayBeSaved = true
			}
		}
		var err error
		unanswered, err = s.transact(ctx, conn, func(tx *Store) error {
			tx.mayBeSaved = mayBeSaved
			return work(tx)
		})
		return err
	})
	// If the first commit did succeed, the repeat may have been refused for that very reason.
	if mayBeSaved && err != nil && !errors.Is(err, fault.ErrOurs) {
		return fault.Ours(fmt.Errorf("the database restarted during the change, which may have been saved; repeating it gave: %s", err.Error()))
	}
	return err
}

// transact makes one attempt. If PostgreSQL does not answer the commit, it returns the transaction's ID with the error.
func (s *Store) transact(ctx context.Context, conn *sqlx.Conn, work func(tx *Store) error) (unanswered *transactionID, err error) {
	transactionCount.Inc()
	tx, err := conn.BeginTxx(ctx, nil)
	if err != nil {
		return nil, classify(ctx, err)
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	bound := *s
	bound.tx = tx
	bound.held = &heldWrites{}
	if err := work(&bound); err != nil {
		return nil, err
	}
	id, err := bound.prepareCommit(ctx)
	if err != nil {
		return nil, err
	}
	err = classify(ctx, tx.Commit())
	if errors.Is(err, ErrDown) {
		return id, err
	}
	return nil, err
}

// transactionID names a transaction of PostgreSQL's. The number alone does not: after a
// crash or a failover, the number of a lost transaction is given out again.
type transactionID struct {
	Number        int64     `db:"number"`
	Began         time.Time `db:"began"`
	ServerStarted time.Time `db:"server_started"`
}

// prepareCommit sends the held writes, and returns the transaction's ID.
func (s *Store) prepareCommit(ctx context.Context) (*transactionID, error) {
	var id transactionID
	query, args := s.held.takeWith("SELECT txid_current() AS number, now() AS began, pg_postmaster_start_time() AS server_started")
	err := s.get(ctx, &id, query, args...)
	return &id, err
}

// What PostgreSQL says of a transaction.
const (
	committed  = "committed"
	aborted    = "aborted"
	inProgress = "in progress"
)

// statusOf returns what became of a transaction, or "" if the server has changed or crashed since.
// Recovery from a backend's crash keeps the server's start time, but resets its statistics.
func (s *Store) statusOf(ctx context.Context, conn *sqlx.Conn, id transactionID) (status string, err error) {
	const query = `SELECT COALESCE(CASE WHEN pg_postmaster_start_time() = $1 AND stats_reset < $2 THEN txid_status($3) END, '')
		FROM pg_stat_bgwriter`
	err = s.runStatement(ctx, conn, func(ctx context.Context, db session) error {
		return sqlx.GetContext(ctx, db, &status, query, id.ServerStarted, id.Began, id.Number)
	})
	return status, err
}
