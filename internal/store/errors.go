package store

import (
	"database/sql"
	"errors"
	"fmt"

	"github.com/lib/pq"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"muster/internal/platform/fault"
)

// ErrDown means that the database stayed out of reach through all our retries.
var ErrDown = fault.Ours(errors.New("the database does not answer"))

var errRaced = fault.Locked.Errorf("another request changed the same data; try again")

// classify gives a driver's error its kind.
func classify(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, sql.ErrNoRows) {
		return fault.NotFound.Wrap(err)
	}
	if postgres, ok := errors.AsType[*pq.Error](err); ok {
		return classifyPostgres(postgres)
	}
	if lite, ok := errors.AsType[*sqlite.Error](err); ok {
		return classifySQLite(lite)
	}
	return fmt.Errorf("%w: %w", ErrDown, err)
}

func classifyPostgres(err *pq.Error) error {
	switch err.Code.Class() {
	case "23": // integrity
		return fault.Conflict.Wrap(err)
	case "40": // deadlock
		return errRaced
	case "08", "53", "57": // connection, resources, shutdown
		return fmt.Errorf("%w: %w", ErrDown, err)
	}
	return err
}

func classifySQLite(err *sqlite.Error) error {
	const primaryCode = 0xff // the higher bits only add detail
	switch err.Code() & primaryCode {
	case sqlite3.SQLITE_CONSTRAINT:
		return fault.Conflict.Wrap(err)
	case sqlite3.SQLITE_ERROR:
		return err
	}
	return fault.Unavailable.Errorf("database: %w", err)
}

// missing puts an operator's words on a NotFound, and passes other errors through.
func missing(err error, format string, args ...any) error {
	if errors.Is(err, fault.NotFound) {
		return fault.NotFound.Errorf(format, args...)
	}
	return err
}
