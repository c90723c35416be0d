package store

import (
	"context"
	"crypto/tls"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"

	"github.com/lib/pq"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"muster/internal/platform/fault"
)

// ErrDown means that the database stayed out of reach, or too busy, through all our retries.
var ErrDown = fault.Ours(errors.New("the database does not answer"))

var (
	// errReadOnly is retried like ErrDown, as a failover may be under way.
	errReadOnly = fault.Ours(errors.New("the database is read-only"))
	errRaced    = fault.Locked.Errorf("another request changed the same data; try again")
)

// mayPass reports whether an error is worth another attempt within the same call.
func mayPass(err error) bool {
	return errors.Is(err, errRaced) || errors.Is(err, ErrDown) || errors.Is(err, errReadOnly)
}

// connectError is any failure to open a connection to PostgreSQL.
type connectError struct{ cause error }

func (e connectError) Error() string { return e.cause.Error() }
func (e connectError) Unwrap() error { return e.cause }

// classify gives a driver's error its kind. One that it does not know, such as a mistake in
// our SQL, stays without a kind. Ctx is the caller's, without any deadline of the store's.
func classify(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, sql.ErrNoRows):
		return fault.NotFound.Wrap(err)
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	case ctx.Err() != nil:
		return fault.Ours(fmt.Errorf("waiting for the database: %w", ctx.Err()))
	}
	if postgres, ok := errors.AsType[*pq.Error](err); ok {
		return classifyPostgres(postgres, errors.As(err, new(connectError)))
	}
	if lite, ok := errors.AsType[*sqlite.Error](err); ok {
		return classifySQLite(lite)
	}
	if isConnectionLost(err) {
		return down(err)
	}
	return fmt.Errorf("database: %w", err)
}

func down(cause error) error { return fmt.Errorf("%w: %w", ErrDown, cause) }

// unusable is for trouble that lasts until an operator mends it, so that the call is not repeated.
func unusable(cause error) error { return fault.Ours(fmt.Errorf("database: %w", cause)) }

func isConnectionLost(err error) bool {
	for _, lost := range []error{driver.ErrBadConn, sql.ErrConnDone, io.EOF, io.ErrUnexpectedEOF} {
		if errors.Is(err, lost) {
			return true
		}
	}
	// A passed deadline is a net.Error too.
	return errors.As(err, new(net.Error)) || errors.As(err, new(connectError)) || errors.As(err, new(tls.RecordHeaderError))
}

func classifyPostgres(err *pq.Error, connecting bool) error {
	if isReadOnly(err) {
		return fmt.Errorf("%w: %w", errReadOnly, err)
	}
	switch err.Code {
	case "55P03", "25P03", "25P04": // timeouts: of a lock, of an idle transaction, of a whole one
		return down(err)
	case "53100", "42501", "XX001", "XX002": // a full disk, a missing privilege, corrupt data, a corrupt index
		return unusable(err)
	}
	switch err.Code.Class() {
	case "23": // integrity
		return fault.Conflict.Wrap(err)
	case "40": // deadlock
		return errRaced
	case "08", "53", "57": // connection, resources, shutdown or cancellation
		return down(err)
	case "58": // I/O
		return unusable(err)
	}
	if connecting { // such as a wrong password
		return unusable(err)
	}
	return err
}

// isReadOnly reports whether PostgreSQL refused a write as a standby does.
func isReadOnly(err error) bool {
	postgres, ok := errors.AsType[*pq.Error](err)
	if !ok {
		return false
	}
	// BEGIN READ WRITE is refused as "not supported". The routine's name tells that apart in any language.
	return postgres.Code == "25006" || postgres.Code == "0A000" && postgres.Routine == "call_bool_check_hook"
}

// sqliteUnusable are the codes for a file that cannot be read or written.
var sqliteUnusable = []int{
	sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM,
	sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_NOMEM, sqlite3.SQLITE_NOLFS,
}

func classifySQLite(err *sqlite.Error) error {
	const primaryCode = 0xff // the higher bits only add detail
	switch code := err.Code() & primaryCode; {
	case code == sqlite3.SQLITE_CONSTRAINT:
		return fault.Conflict.Wrap(err)
	case code == sqlite3.SQLITE_BUSY, code == sqlite3.SQLITE_LOCKED, code == sqlite3.SQLITE_PROTOCOL:
		return down(err)
	case slices.Contains(sqliteUnusable, code):
		return unusable(err)
	}
	return err
}

// missing puts an operator's words on a NotFound, and passes other errors through.
func missing(err error, format string, args ...any) error {
	if errors.Is(err, fault.NotFound) {
		return fault.NotFound.Errorf(format, args...)
	}
	return err
}
