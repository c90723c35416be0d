// Package storetest opens empty stores for tests, on SQLite and on a real PostgreSQL.
package storetest

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jmoiron/sqlx"

	"muster/internal/platform/secret"
	"muster/internal/store"
)

// SQLite returns a migrated store in the test's directory.
func SQLite(t testing.TB) *store.Store {
	t.Helper()
	path := filepath.Join(t.TempDir(), "muster.db")
	if err := os.WriteFile(path, emptySQLite(t), 0o600); err != nil {
		t.Fatal(err)
	}
	return Open(t, store.SQLiteURL(path), secret.NewKey())
}

// template is an empty, migrated file. Migrating takes longer than most tests do.
var template struct {
	sync.Mutex
	content []byte
}

func emptySQLite(t testing.TB) []byte {
	t.Helper()
	template.Lock()
	defer template.Unlock()
	if template.content != nil {
		return template.content
	}
	path := filepath.Join(t.TempDir(), "template.db")
	// Closing the last connection moves the write-ahead log into the file.
	if err := openWidened(t, store.SQLiteURL(path)).Close(); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	template.content = content
	return content
}

// openWidened gives every table one more column, as a later release may. So every test
// fails on a query that does not name its columns.
func openWidened(t testing.TB, url string) *store.Store {
	t.Helper()
	s := Open(t, url, secret.NewKey())
	driver, address := "postgres", url
	listTables := "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
	if path, isSQLite := strings.CutPrefix(url, store.SQLiteURL("")); isSQLite {
		driver, address = "sqlite", path+"?_pragma=synchronous(off)"
		listTables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
	}
	db, err := sqlx.Open(driver, address)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var tables []string
	if err := db.Select(&tables, listTables); err != nil {
		t.Fatal(err)
	}
	for _, table := range tables {
		if _, err := db.Exec("ALTER TABLE " + table + " ADD COLUMN from_a_later_release TEXT"); err != nil {
			t.Fatal(err)
		}
	}
	return s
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
	t.Run("postgres", func(t *testing.T) { test(t, SharedPostgres(t).NewDatabase(t)) })
}

// Each runs test on a store of each kind. The package's TestMain must call Main.
func Each(t *testing.T, test func(t *testing.T, s *store.Store)) {
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, openWidened(t, SharedPostgres(t).NewDatabase(t))) })
}
