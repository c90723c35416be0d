package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"muster/internal/platform/fault"
	"muster/internal/platform/retry"
)

//go:embed migrations/*.sql
var migrations embed.FS

// An upgrade has two steps. Migrate only adds tables and indexes, so processes of the previous release
// keep running, and can even be restarted. Finalize declares that none of them is left.
// Only then may anything be written that they would misread, and they refuse to start.
//
// So there are two version numbers, each in a table of goose's form.
const (
	// requiredTable holds the schema that a binary must know in order to start. Every release reads it.
	requiredTable = "goose_db_version"
	// appliedTable lists the migrations that have been applied, of those after firstReleaseSchema.
	appliedTable = "schema_additions"

	// firstReleaseSchema is that of the release which knew only requiredTable, and listed its migrations there.
	firstReleaseSchema = 6
)

// ErrNewerSchema means that an upgrade to a later release has been finalized.
var ErrNewerSchema = errors.New("the database is newer than this binary")

// Migrate brings the schema up to date, and returns its version. Several processes may call it at once.
// A new database needs no Finalize.
func (s *Store) Migrate(ctx context.Context) (int64, error) {
	db := s.writers.DB
	if !s.isSQLite() {
		db = openPostgres(&postgresServer{config: s.postgres, timeout: maintenanceTimeout})
		defer db.Close()
		unlock, err := lockMigrations(ctx, db)
		if err != nil {
			return 0, fmt.Errorf("migrating the database: %w", err)
		}
		defer unlock()
	}
	first, additions, err := s.migrators(db)
	if err != nil {
		return 0, err
	}
	created, err := first.Up(ctx)
	if err != nil {
		return 0, fmt.Errorf("migrating the database: %w", err)
	}
	if _, err := additions.Up(ctx); err != nil {
		return 0, fmt.Errorf("migrating the database: %w", err)
	}
	if isNew := len(created) > 0; isNew {
		return schemaVersion, s.Finalize(ctx)
	}
	return schemaVersion, s.CheckSchema(ctx)
}

// Finalize declares that every process runs this release.
func (s *Store) Finalize(ctx context.Context) error {
	return s.FinalizeWithProgress(ctx, func(int, int) {})
}

// FinalizeWithProgress is Finalize for a caller whom somebody watches: it may decode every node's reports.
func (s *Store) FinalizeWithProgress(ctx context.Context, progress Progress) error {
	if err := s.CheckSchema(ctx); err != nil {
		return err
	}
	complete, err := s.UpgradeComplete(ctx)
	if err != nil {
		return err
	}
	if complete {
		return nil
	}
	if err := s.rebuildSummaries(ctx, progress); err != nil {
		return fmt.Errorf("summing up the nodes: %w", err)
	}
	return s.do(ctx, "INSERT INTO "+requiredTable+" (version_id, is_applied) VALUES (?, TRUE)", schemaVersion)
}

// UpgradeComplete reports whether no process of an earlier release can be running. Once it is true, it costs no query.
func (s *Store) UpgradeComplete(ctx context.Context) (bool, error) {
	if s.upgraded.Load() {
		return true, nil
	}
	required, err := s.versionIn(ctx, requiredTable)
	if err != nil {
		return false, err
	}
	if required < schemaVersion {
		return false, nil
	}
	s.upgraded.Store(true)
	return true, nil
}

// CheckSchema reports whether this binary can work on the database.
func (s *Store) CheckSchema(ctx context.Context) error {
	if err := s.Ping(ctx); err != nil {
		return err
	}
	required, err := s.versionIn(ctx, requiredTable)
	if err != nil {
		return err
	}
	if required > schemaVersion {
		return fmt.Errorf("%w: it has schema %d and this binary knows %d; run a later release", ErrNewerSchema, required, schemaVersion)
	}
	applied, err := s.versionIn(ctx, appliedTable)
	if err != nil {
		return err
	}
	if have := max(required, applied); have < schemaVersion {
		return fault.Unavailable.Errorf("the database has schema %d and this binary needs %d; run `muster migrate`", have, schemaVersion)
	}
	return nil
}

// versionIn returns the highest version in one of the two tables, or 0 if that does not exist yet.
func (s *Store) versionIn(ctx context.Context, table string) (version int64, err error) {
	countTables := "SELECT COUNT(to_regclass(?))"
	if s.isSQLite() {
		countTables = "SELECT COUNT(*) FROM sqlite_master WHERE name = ?"
	}
	var tables int
	if err := s.get(ctx, &tables, countTables, table); err != nil {
		return 0, err
	}
	if tables == 0 {
		return 0, nil
	}
	err = s.get(ctx, &version, "SELECT COALESCE(MAX(version_id), 0) FROM "+table)
	return version, err
}

// migrationVersions are the numbers of the embedded migrations, in order.
var migrationVersions = func() (versions []int64) {
	files, _ := migrations.ReadDir("migrations") // It is embedded, and sorted by name.
	for _, file := range files {
		version, _ := goose.NumericComponent(file.Name()) // goose refuses a bad name when it migrates.
		versions = append(versions, version)
	}
	return versions
}()

// schemaVersion is the schema that this binary was written for.
var schemaVersion = slices.Max(migrationVersions)

// migrators returns one for the first release's migrations, and one for all that came after.
func (s *Store) migrators(db *sqlx.DB) (first, additions *goose.Provider, err error) {
	first, err = s.migrator(db, requiredTable, migrationVersions[firstReleaseSchema:])
	if err != nil {
		return nil, nil, err
	}
	additions, err = s.migrator(db, appliedTable, migrationVersions[:firstReleaseSchema])
	return first, additions, err
}

func (s *Store) migrator(db *sqlx.DB, table string, excluded []int64) (*goose.Provider, error) {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return nil, err
	}
	dialect := goose.DialectPostgres
	if s.isSQLite() {
		dialect = goose.DialectSQLite3
	}
	return goose.NewProvider(dialect, db.DB, files, goose.WithTableName(table), goose.WithExcludeVersions(excluded))
}

// lockMigrations waits until no other process is migrating. It takes goose's lock, as earlier releases do, but
// in a transaction of its own: behind PgBouncer, a session's lock would stay with a backend that others then use.
func lockMigrations(ctx context.Context, db *sqlx.DB) (unlock func(), err error) {
	const waitLimit = 5 * time.Minute
	tryLock := fmt.Sprintf("SELECT pg_try_advisory_xact_lock(%d) FROM set_config('idle_in_transaction_session_timeout', '%d', TRUE)",
		lock.DefaultLockID, maintenanceTimeout.Milliseconds())
	polls := retry.Policy{FirstPause: 50 * time.Millisecond, LongestPause: time.Second, Limit: waitLimit}
	locked, err := polls.Poll(ctx, func() (locked bool, err error) {
		tx, err := db.BeginTxx(ctx, nil)
		if err != nil {
			return false, err
		}
		unlock = func() { _ = tx.Rollback() } // A lost connection frees the lock too.
		err = tx.GetContext(ctx, &locked, tryLock)
		if !locked {
			unlock()
		}
		return locked, err
	})
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, fmt.Errorf("another process has been migrating it for %s; try again when that has ended", waitLimit)
	}
	return unlock, nil
}
