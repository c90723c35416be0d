package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"muster/internal/platform/fault"
)

//go:embed migrations/*.sql
var migrations embed.FS

// ErrNewerSchema means that a later release has migrated the database.
var ErrNewerSchema = errors.New("the database is newer than this binary")

// Migrate brings the schema up to date, and returns its version. Several processes may call it at once.
func (s *Store) Migrate(ctx context.Context) (int64, error) {
	provider, err := s.migrator()
	if err != nil {
		return 0, err
	}
	if _, err := provider.Up(ctx); err != nil {
		return 0, fmt.Errorf("migrating the database: %w", err)
	}
	return newest(provider), s.CheckSchema(ctx)
}

// CheckSchema reports whether the schema is the one this binary was written for.
func (s *Store) CheckSchema(ctx context.Context) error {
	provider, err := s.migrator()
	if err != nil {
		return err
	}
	if err := s.Ping(ctx); err != nil {
		return err
	}
	var have int64
	err = s.get(ctx, &have, "SELECT MAX(version_id) FROM goose_db_version")
	switch want := newest(provider); {
	case errors.Is(err, fault.Unavailable):
		return err
	case err != nil, have < want:
		return fault.Unavailable.Errorf("the database has schema %d and this binary needs %d; run `muster migrate`", have, want)
	case have > want:
		return fmt.Errorf("%w: it has schema %d and this binary knows %d; run a later release", ErrNewerSchema, have, want)
	}
	return nil
}

func (s *Store) migrator() (*goose.Provider, error) {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return nil, err
	}
	if s.writers.DriverName() == "sqlite" {
		return goose.NewProvider(goose.DialectSQLite3, s.writers.DB, files)
	}
	locker, err := lock.NewPostgresSessionLocker()
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(goose.DialectPostgres, s.writers.DB, files, goose.WithSessionLocker(locker))
}

func newest(provider *goose.Provider) int64 {
	sources := provider.ListSources()
	return sources[len(sources)-1].Version
}
