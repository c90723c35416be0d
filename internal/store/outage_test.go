package store_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"
	"golang.org/x/sync/errgroup"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/secret"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

// shortTimeout is the least that the setting allows.
const shortTimeout = time.Second

// openShort migrates a database, and opens it with the short timeout.
func openShort(t *testing.T, url string) *store.Store {
	t.Helper()
	keyFile := secret.NewKey()
	ok(t, storetest.Open(t, url, keyFile).Close())
	keys, err := secret.ParseKeyring(keyFile)
	ok(t, err)
	s, err := store.OpenWithTimeout(url, keys, shortTimeout)
	ok(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

// operator opens a database as somebody other than Muster.
func operator(t *testing.T, url string) *sqlx.DB {
	driver := "postgres"
	if path, isFile := strings.CutPrefix(url, store.SQLiteURL("")); isFile {
		driver = "sqlite"
		url = path
	}
	db, err := sqlx.Open(driver, url)
	ok(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { db.Close() })
	return db
}

// ends returns a call's error, and fails the test if the call hangs.
func ends(t *testing.T, call func() error) error {
	t.Helper()
	result := make(chan error, 1)
	go func() { result <- call() }()
	select {
	case err := <-result:
		return err
	case <-time.After(time.Minute):
		t.Fatal("the call never ended")
		return nil
	}
}

func wantOurs(t *testing.T, what string, err error, text string) {
	t.Helper()
	if !errors.Is(err, fault.ErrOurs) || fault.KindOf(err) != fault.Unavailable || !strings.Contains(err.Error(), text) {
		t.Errorf("%s: got %v, want our own trouble, with %q", what, err, text)
	}
}

func enrol(ctx context.Context, s *store.Store, name string) error {
	_, err := s.AddNode(ctx, node.Node{UUID: uuid.NewString(), Name: name, Driver: "fake-hardware"})
	return err
}

// fillPool makes the store hold so many connections, by nesting transactions.
func fillPool(ctx context.Context, s *store.Store, count int) error {
	if count == 0 {
		return nil
	}
	return s.Atomically(ctx, func(*store.Store) error { return fillPool(ctx, s, count-1) })
}

func TestS20FrozenBackendsAreReplaced(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	url := storetest.SharedPostgres(t).NewDatabase(t)
	s := openShort(t, url)
	admin := operator(t, url)
	freeze := func() {
		ok(t, fillPool(ctx, s, store.PoolSize))
		var backends []int
		ok(t, admin.Select(&backends, "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()"))
		if len(backends) < store.PoolSize {
			t.Fatalf("the pool has %d backends", len(backends))
		}
		for _, pid := range backends {
			_ = syscall.Kill(pid, syscall.SIGSTOP) // One of the migration's may just have ended.
			t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGCONT) })
		}
	}
	freeze()
	ok(t, ends(t, func() error { return enrol(ctx, s, "first") }))

	freeze()
	wantOurs(t, "the probe of a frozen pool", ends(t, func() error { return s.CheckWritable(ctx) }), "does not answer")
	ok(t, s.CheckWritable(ctx))
}

func TestS20ASilentNetworkEndsEveryCall(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	server := storetest.SharedPostgres(t)
	network := startRelay(t, server.Port)
	s := openShort(t, storetest.Via(t, server.NewDatabase(t), network.address))
	ok(t, fillPool(ctx, s, 4))

	atCommit := func() error {
		return s.Atomically(ctx, func(*store.Store) error {
			network.silent.Store(true)
			return nil
		})
	}
	wantOurs(t, "a commit", ends(t, atCommit), "does not answer")

	var calls errgroup.Group
	for range 10 { // more calls than connections
		for name, call := range map[string]func() error{
			"a ping":  func() error { return s.Ping(ctx) },
			"a write": func() error { return enrol(ctx, s, "") },
			"a read": func() error {
				_, err := s.OpenRuns(ctx)
				return err
			},
		} {
			calls.Go(func() error {
				wantOurs(t, name, call(), "does not answer")
				return nil
			})
		}
	}
	ok(t, ends(t, calls.Wait))
	network.silent.Store(false)
	ok(t, enrol(ctx, s, "afterwards"))
}

func TestS20AFrozenProcessLosesItsLocks(t *testing.T) {
	t.Parallel()
	server := storetest.SharedPostgres(t)
	direct := server.NewDatabase(t)
	frozen := openShort(t, storetest.Via(t, direct, server.StartPgBouncer(t)))
	other := storetest.Open(t, direct, secret.NewKey())
	r := beginRun(t, other, uuid.NewString())

	var attempts int
	var seen run.Run
	err := frozen.Atomically(t.Context(), func(tx *store.Store) (err error) {
		attempts++
		seen, err = tx.LockLatestRun(t.Context(), r.NodeUUID)
		if attempts == 1 {
			ok(t, err)
			_, err = other.Decide(t.Context(), r.ID, run.Aborted, "aborted")
			ok(t, err)
		}
		return err
	})
	if err == nil && seen.Outcome != run.Aborted {
		t.Error("the transaction that lost its lock was committed")
	}
}

func useTransactionNumbers(ctx context.Context, s *store.Store) (err error) {
	for range 5 {
		err = errors.Join(err, fillPool(ctx, s, 1))
	}
	return err
}

func TestS20ACommitWithoutAReplyCountsOnce(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	server := storetest.StartPostgres(t)
	network := startRelay(t, server.Port)
	s := storetest.Open(t, storetest.Via(t, server.NewDatabase(t), network.address), secret.NewKey())
	r := beginRun(t, s, uuid.NewString())

	for name, act := range map[string]func(deliver func()){
		"the reply is lost":  func(deliver func()) { deliver() },
		"the commit is lost": func(func()) {},
		"the server crashes, and gives the lost number out again": func(func()) {
			if err := errors.Join(server.Crash(), server.Start(), useTransactionNumbers(ctx, s)); err != nil {
				t.Error(err)
			}
		},
	} {
		network.atCommit.Store(&act)
		ok(t, s.Atomically(ctx, func(tx *store.Store) error { return tx.Record(ctx, r.ID, run.Event{Step: name}) }))
		network.awaitAction()
		events, err := s.Events(ctx, r.ID)
		ok(t, err)
		same(t, "writes, when "+name, strings.Count(fmt.Sprint(events), name), 1)
	}

	network.atCommit.Store(new(func(deliver func()) { deliver() }))
	ok(t, enrol(ctx, s, "not-its-own-rival"))

	network.atCommit.Store(new(func(deliver func()) {
		deliver()
		if err := errors.Join(server.Crash(), server.Start()); err != nil {
			t.Error(err)
		}
	}))
	wantOurs(t, "a commit just before a crash", enrol(ctx, s, "uncertain"), "may have been saved")
	network.awaitAction()
}

func TestS20OnlyMaintenanceOutlastsTheTimeout(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	url := storetest.SharedPostgres(t).NewDatabase(t)
	s := openShort(t, url)
	admin := operator(t, url)
	admin.MustExec("BEGIN; LOCK TABLE runs, schema_additions")

	var maintenance errgroup.Group
	maintenance.Go(func() error {
		_, err := s.Prune(ctx, 1, 0)
		return err
	})
	maintenance.Go(func() error {
		_, err := s.Migrate(ctx)
		return err
	})
	for range 2 { // longer than the maintenance could have been retried
		_, err := s.OpenRuns(ctx)
		wantOurs(t, "a read of a locked table", err, "does not answer")
	}
	admin.MustExec("COMMIT")
	ok(t, maintenance.Wait())
}

func TestS21AStandbyIsAnOutageUntilThereIsAPrimary(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	server := storetest.StartPostgres(t)
	network := startRelay(t, server.Port)
	s := openShort(t, storetest.Via(t, server.URL("postgres"), network.address))
	r := beginRun(t, s, uuid.NewString())
	ok(t, server.RestartAsStandby())

	_, err := s.Run(ctx, r.ID)
	ok(t, err)
	wantOurs(t, "the probe", s.CheckWritable(ctx), "read-only")
	wantOurs(t, "a transaction", enrol(ctx, s, ""), "read-only")
	wantOurs(t, "a statement", s.Record(ctx, r.ID, run.Event{}), "read-only")

	// The standby stays up, and so would its connections.
	primary := storetest.SharedPostgres(t)
	storetest.Open(t, primary.URL("postgres"), secret.NewKey())
	_, err = s.Run(ctx, r.ID)
	ok(t, err)
	network.port.Store(int64(primary.Port))
	ok(t, enrol(ctx, s, ""))
	ok(t, s.CheckWritable(ctx))

	keys, err := secret.ParseKeyring(secret.NewKey())
	ok(t, err)
	direct, err := store.Open(server.URL("postgres"), keys)
	ok(t, err)
	defer direct.Close()
	wantOurs(t, "the probe", direct.CheckWritable(ctx), "read-only")
	ok(t, server.Promote())
	ok(t, direct.CheckWritable(ctx))
}

func TestS21PgBouncerInTransactionMode(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	server := storetest.SharedPostgres(t)
	direct := server.NewDatabase(t)
	url := storetest.Via(t, direct, server.StartPgBouncer(t))
	keys, err := secret.ParseKeyring(secret.NewKey())
	ok(t, err)

	var processes errgroup.Group
	for range 4 {
		s, err := store.Open(url, keys)
		ok(t, err)
		defer s.Close()
		processes.Go(func() error {
			if _, err := s.Migrate(ctx); err != nil {
				return err
			}
			for range 25 {
				name := "n" + uuid.NewString()
				if err := enrol(ctx, s, name); err != nil {
					return err
				}
				if _, err := s.Node(ctx, name); err != nil {
					return err
				}
			}
			return s.CheckWritable(ctx)
		})
	}
	ok(t, ends(t, processes.Wait))
	var locks int
	ok(t, operator(t, direct).Get(&locks, "SELECT COUNT(*) FROM pg_locks JOIN pg_database d ON d.oid = database WHERE locktype = 'advisory' AND datname = current_database()"))
	same(t, "locks left with PgBouncer's backends", locks, 0)
}

func TestS22OnlyAnOutageIsCalledOne(t *testing.T) {
	storetest.EachURL(t, func(t *testing.T, url string) {
		s := storetest.Open(t, url, secret.NewKey())
		r := beginRun(t, s, uuid.NewString())
		admin := operator(t, url)
		admin.MustExec("DROP TABLE events")
		admin.MustExec("CREATE TABLE events (run_id TEXT, at TEXT, level TEXT, step TEXT, message TEXT)")
		admin.MustExec(admin.Rebind("INSERT INTO events VALUES (?, 'no number', '', '', '')"), r.ID)
		admin.MustExec("DROP TABLE missing_nodes")
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()

		for name, call := range map[string]func(*store.Store) error{
			"a scan error": func(s *store.Store) error {
				_, err := s.Events(t.Context(), r.ID)
				return err
			},
			"a missing table":    func(s *store.Store) error { return s.UnmarkMissing(t.Context(), r.NodeUUID) },
			"a cancelled caller": func(s *store.Store) error { return s.RenewSlot(cancelled) },
		} {
			var attempts int
			inTransaction := s.Atomically(t.Context(), func(tx *store.Store) error {
				attempts++
				return call(tx)
			})
			same(t, "attempts after "+name, attempts, 1)
			for _, err := range []error{inTransaction, call(s)} {
				if err == nil || errors.Is(err, fault.ErrOurs) || fault.KindOf(err) != fault.Internal {
					t.Errorf("%s: got %v", name, err)
				}
			}
		}
	})
}

func TestS22PostgresTroubleIsOurs(t *testing.T) {
	t.Parallel()
	url := storetest.SharedPostgres(t).NewDatabase(t)
	s := openShort(t, url)
	admin := operator(t, url)
	raise := func(condition string) {
		admin.MustExec(`CREATE OR REPLACE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ` + condition + `; END'`)
	}
	raise("disk_full")
	admin.MustExec("CREATE TRIGGER fail BEFORE INSERT ON announced_starts EXECUTE FUNCTION fail()")
	for _, condition := range []string{"disk_full", "too_many_connections", "out_of_memory", "lock_not_available", "io_error", "data_corrupted", "insufficient_privilege"} {
		raise(condition)
		wantOurs(t, condition, s.CheckWritable(t.Context()), condition)
	}

	stranger, err := store.Open(strings.Replace(url, "muster@", "stranger@", 1), nil)
	ok(t, err)
	defer stranger.Close()
	wantOurs(t, "a refused login", stranger.Ping(t.Context()), "stranger")
}

func TestS22SQLiteTroubleIsOurs(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	url := store.SQLiteURL(filepath.Join(t.TempDir(), "muster.db"))
	s := openShort(t, url)
	ok(t, s.CheckWritable(ctx))

	admin := operator(t, url)
	admin.MustExec("BEGIN IMMEDIATE")
	wantOurs(t, "another process's lock", s.CheckWritable(ctx), "locked")
	admin.MustExec("COMMIT")

	ok(t, s.Atomically(ctx, func(*store.Store) error {
		wantOurs(t, "waiting for the one writer", ends(t, func() error { return s.RenewSlot(ctx) }), "does not answer")
		return nil
	}))

	absent, err := store.Open(store.SQLiteURL(filepath.Join(t.TempDir(), "absent", "muster.db")), nil)
	ok(t, err)
	defer absent.Close()
	wantOurs(t, "a file that cannot be opened", absent.Ping(ctx), "unable to open")
}
