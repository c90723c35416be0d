// Package store holds Muster's SQL, with one set of queries for SQLite and PostgreSQL.
// Each of its users declares an interface of the methods that it needs.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"muster/internal/platform/retry"
	"muster/internal/platform/secret"
)

// Store is the database, or one transaction on it: every method works on both.
type Store struct {
	readers *sqlx.DB
	writers *sqlx.DB // on SQLite one connection, so that writers queue instead of failing
	tx      *sqlx.Tx
	keys    *secret.Keyring
	// upgraded remembers that UpgradeComplete was true. Transactions share it.
	upgraded *atomic.Bool
}

// Open prepares a store on a postgres:// URL or a SQLite URL. It does not connect yet.
func Open(databaseURL string, keys *secret.Keyring) (*Store, error) {
	if path, ok := strings.CutPrefix(databaseURL, sqliteScheme); ok {
		return openSQLite(path, keys)
	}
	if !strings.HasPrefix(databaseURL, "postgres://") && !strings.HasPrefix(databaseURL, "postgresql://") {
		return nil, errors.New("setting database.url: write postgres://USER:PASSWORD@HOST/NAME")
	}
	connector, err := pq.NewConnector(databaseURL)
	if err != nil {
		return nil, fmt.Errorf("setting database.url: %s", secret.MaskText(err.Error()))
	}
	db := sqlx.NewDb(sql.OpenDB(connector), "postgres")
	db.SetMaxOpenConns(12)
	db.SetMaxIdleConns(12)
	return &Store{readers: db, writers: db, keys: keys, upgraded: new(atomic.Bool)}, nil
}

func (s *Store) isSQLite() bool { return s.writers.DriverName() == "sqlite" }

// Close closes the connections.
func (s *Store) Close() error { return errors.Join(s.readers.Close(), s.writers.Close()) }

// Ping reports at once whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return classify(s.readers.PingContext(ctx)) }

// Atomically runs work in one transaction, or in the current one. Work must use only
// the store it is given, and may be run again.
func (s *Store) Atomically(ctx context.Context, work func(tx *Store) error) error {
	if s.tx != nil {
		return work(s)
	}
	return withRetry(ctx, func() error {
		tx, err := s.writers.BeginTxx(ctx, nil)
		if err != nil {
			return classify(err)
		}
		defer func() { _ = tx.Rollback() }() // does nothing after a commit
		bound := *s
		bound.tx = tx
		if err := work(&bound); err != nil {
			return err
		}
		return classify(tx.Commit())
	})
}

// retryLimit lets callers outlast a restart of the database. It is shorter than the
// 30 s that a ramdisk waits for its reply.
const retryLimit = 15 * time.Second

// withRetry repeats work that lost a race or its connection, and returns its last error.
func withRetry(ctx context.Context, work func() error) error {
	pauses := retry.Policy{FirstPause: 5 * time.Millisecond, LongestPause: 500 * time.Millisecond, Limit: retryLimit}
	return pauses.Do(ctx, work, func(err error) bool {
		return errors.Is(err, errRaced) || errors.Is(err, ErrDown)
	})
}
