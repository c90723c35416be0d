// Package store holds Muster's SQL, with one set of queries for SQLite and PostgreSQL.
// Each of its users declares an interface of the methods that it needs.
package store

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"muster/internal/platform/retry"
	"muster/internal/platform/secret"
)

const (
	// defaultTimeout is that of the setting database.timeout.
	defaultTimeout = 5 * time.Second
	// maintenanceTimeout is for statements whose time grows with the whole database: migrations and retention.
	maintenanceTimeout = time.Hour
)

// Store is the database, or one transaction on it: every method works on both.
type Store struct {
	readers  *pool
	writers  *pool              // on SQLite one connection, so that writers queue instead of failing
	postgres pq.Config          // unset on SQLite
	shared   *sharedTransaction // SQLite's last, which may be open; nil on PostgreSQL
	tx       session
	held     *heldWrites // nil unless this is a transaction of PostgreSQL's
	keys     *secret.Keyring
	limits   limits
	// mayBeSaved marks a transaction that repeats one whose outcome PostgreSQL can no longer tell.
	mayBeSaved bool
	// notes become the transaction's entry in the audit trail.
	notes *auditNotes
	// upgraded remembers that UpgradeComplete was true. Transactions share it.
	upgraded *atomic.Bool

	subscribers Subscribers
}

// limits are the store's deadlines.
type limits struct {
	// statement is how long PostgreSQL may take over one statement.
	statement time.Duration
	// retry is how long a call waits for a connection and makes new attempts. It lets callers outlast
	// a restart of the database, or a frozen process's locks. By default it is half of the
	// 30 s that a ramdisk waits for its reply.
	retry time.Duration
}

// Open is OpenWithTimeout with the default timeout.
func Open(databaseURL string, keys *secret.Keyring) (*Store, error) {
	return OpenWithTimeout(databaseURL, keys, defaultTimeout)
}

// OpenWithTimeout prepares a store on a postgres:// URL or a SQLite URL. It does not connect yet.
// The timeout is for one exchange with the database, and the other limits follow from it.
func OpenWithTimeout(databaseURL string, keys *secret.Keyring, timeout time.Duration) (s *Store, err error) {
	s = &Store{keys: keys, upgraded: new(atomic.Bool), limits: limits{statement: timeout, retry: 3 * timeout}}
	if path, ok := strings.CutPrefix(databaseURL, sqliteScheme); ok {
		s.shared = &sharedTransaction{}
		s.readers, s.writers, err = sqlitePools(path, timeout)
		if err != nil {
			return nil, err
		}
		return s, nil
	}
	if !strings.HasPrefix(databaseURL, "postgres://") && !strings.HasPrefix(databaseURL, "postgresql://") {
		return nil, errors.New("setting database.url: write postgres://USER:PASSWORD@HOST/NAME")
	}
	s.postgres, err = parsePostgresURL(databaseURL, timeout)
	if err != nil {
		return nil, err
	}
	s.readers = newPool(openPostgres(&postgresServer{config: s.postgres, timeout: timeout, prepares: true}), postgresConnections())
	s.writers = s.readers
	return s, nil
}

func (s *Store) isSQLite() bool { return s.writers.DriverName() == "sqlite" }

// Close closes the connections.
func (s *Store) Close() error { return errors.Join(s.readers.Close(), s.writers.Close()) }

// forMaintenance returns the store with time for very long statements.
func (s *Store) forMaintenance() *Store {
	patient := *s
	patient.limits.statement = maintenanceTimeout
	return &patient
}

// forFleet returns the store with time for a statement that reads a row of every node or port.
func (s *Store) forFleet() *Store {
	patient := *s
	patient.limits.statement *= 4
	return &patient
}

// withoutRetries returns a store that makes one attempt at each call.
func (s *Store) withoutRetries() *Store {
	hasty := *s
	hasty.limits.retry = 0
	return &hasty
}

// Ping reports at once whether the database answers.
func (s *Store) Ping(ctx context.Context) error {
	var one int
	return s.withoutRetries().get(ctx, &one, "SELECT 1")
}

// CheckWritable reports at once whether the database commits a write. It leaves nothing
// behind, and writes a row of its own, so that it waits for nobody's lock.
func (s *Store) CheckWritable(ctx context.Context) error {
	probe := uuid.NewString()
	return s.withoutRetries().Atomically(ctx, func(tx *Store) error {
		if err := tx.AddPendingStart(ctx, probe, 0); err != nil {
			return err
		}
		return tx.do(ctx, "DELETE FROM announced_starts WHERE node_uuid = ?", probe)
	})
}

// withConnection runs work on a connection of a pool, and again if it lost a race or the database.
func (s *Store) withConnection(ctx context.Context, from *pool, work func(*sqlx.Conn) error) error {
	return s.withRetries(ctx, func(patience time.Duration) error {
		conn, giveBack, err := connect(ctx, from, patience)
		if err != nil {
			return err
		}
		defer giveBack()
		return work(conn)
	})
}

// withRetries tells each attempt how long it may wait for a connection.
func (s *Store) withRetries(ctx context.Context, attempt func(patience time.Duration) error) error {
	giveUp := time.Now().Add(s.limits.retry)
	once := func() error { return attempt(max(time.Until(giveUp), s.limits.statement)) }
	return pauses.Do(ctx, once, func(err error) bool { return mayPass(err) && time.Now().Before(giveUp) })
}

var pauses = retry.Policy{FirstPause: 5 * time.Millisecond, LongestPause: 500 * time.Millisecond}

func connect(ctx context.Context, from *pool, limit time.Duration) (conn *sqlx.Conn, giveBack func(), err error) {
	waiting, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	conn, giveBack, err = from.take(waiting)
	return conn, giveBack, classify(ctx, err)
}
