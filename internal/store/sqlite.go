package store

import (
	"fmt"
	"net/url"
	"path/filepath"
	"time"

	"github.com/jmoiron/sqlx"

	"muster/internal/platform/stmtcache"
)

const sqliteScheme = "sqlite://"

// SQLiteURL returns the URL that opens a SQLite file.
func SQLiteURL(path string) string { return sqliteScheme + path }

// sqlitePools opens a file. A write waits for another process's lock for up to lockWait.
func sqlitePools(path string, lockWait time.Duration) (readers, writers *pool, err error) {
	path, err = filepath.Abs(path)
	if err != nil {
		return nil, nil, err
	}
	// synchronous=full, because what we have acknowledged must survive a power cut.
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: fmt.Sprintf("_txlock=immediate&_pragma=busy_timeout(%d)", lockWait.Milliseconds()) +
		"&_pragma=journal_mode(wal)&_pragma=synchronous(full)&_pragma=foreign_keys(1)"}
	open := func(dsn string) *sqlx.DB { return sqlx.NewDb(stmtcache.OpenSQLite(dsn), "sqlite") }
	// A savepoint keeps a copy of the pages that it changes, which would otherwise go to a temporary file.
	return newPool(open(dsn.String()), 4), newPool(open(dsn.String()+"&_pragma=temp_store(memory)"), 1), nil
}
