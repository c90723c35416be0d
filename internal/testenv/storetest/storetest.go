// Package storetest opens empty stores for tests, on SQLite and on a real PostgreSQL.
package storetest

import (
	"path/filepath"
	"testing"

	"muster/internal/platform/secret"
	"muster/internal/store"
)

// SQLite returns a migrated store in the test's directory.
func SQLite(t testing.TB) *store.Store {
	return Open(t, store.SQLiteURL(filepath.Join(t.TempDir(), "muster.db")), secret.NewKey())
}

// Open returns a migrated store that uses the keys of a key file's text.
func Open(t testing.TB, url, keyFile string) *store.Store {
	t.Helper()
	keys, err := secret.ParseKeyring(keyFile)
	if err != nil {
		t.Fatal(err)
	}
	s, err := store.Open(url, keys)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	if _, err := s.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	return s
}

// EachURL runs test with the URL of an empty database of each kind. The package's TestMain must call Main.
func EachURL(t *testing.T, test func(t *testing.T, url string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, store.SQLiteURL(filepath.Join(t.TempDir(), "muster.db"))) })
	t.Run("postgres", func(t *testing.T) { test(t, sharedPostgres(t).NewDatabase(t)) })
}

// Each runs test on a store of each kind. The package's TestMain must call Main.
func Each(t *testing.T, test func(t *testing.T, s *store.Store)) {
	EachURL(t, func(t *testing.T, url string) { test(t, Open(t, url, secret.NewKey())) })
}
