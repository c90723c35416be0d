package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"muster/internal/platform/fault"
)

// queuedWriters makes changes that all wait for SQLite's writer, in the order in which they are added.
type queuedWriters struct {
	t       *testing.T
	store   *Store
	letGo   func()
	callers sync.WaitGroup

	mu      sync.Mutex
	answers map[string]error
}

func withQueuedWriters(t *testing.T, test func(w *queuedWriters)) {
	synctest.Test(t, func(t *testing.T) {
		s, err := Open(SQLiteURL(t.TempDir()+"/db"), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		w := &queuedWriters{t: t, store: s, answers: map[string]error{}}
		w.ok(s.do(t.Context(), "CREATE TABLE notes (name TEXT, filler BLOB)"))
		_, w.letGo, err = s.writers.take(t.Context())
		w.ok(err)
		test(w)
	})
}

func (w *queuedWriters) ok(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

var errPanicked = errors.New("panicked")

// add queues a change that inserts its name, and then does something more.
func (w *queuedWriters) add(ctx context.Context, name string, then func(tx *Store) error) {
	w.callers.Go(func() {
		err := errPanicked
		defer func() {
			_ = recover()
			w.mu.Lock()
			defer w.mu.Unlock()
			w.answers[name] = err
		}()
		err = w.store.Atomically(ctx, func(tx *Store) error {
			if err := tx.do(ctx, "INSERT INTO notes (name) VALUES (?)", name); err != nil {
				return err
			}
			return then(tx)
		})
	})
	synctest.Wait()
}

func nothingMore(*Store) error { return nil }

// saved is what another connection sees.
func (w *queuedWriters) saved() (names []string) {
	w.ok(w.store.list(w.t.Context(), &names, "SELECT name FROM notes ORDER BY rowid"))
	return names
}

// end lets the changes through, and checks that exactly those were saved whose callers got no error.
func (w *queuedWriters) end(want ...string) {
	w.t.Helper()
	w.letGo()
	w.callers.Wait()
	if got := w.saved(); !slices.Equal(got, want) {
		w.t.Errorf("saved %v, want %v", got, want)
	}
	for name, err := range w.answers {
		if (err == nil) != slices.Contains(want, name) {
			w.t.Errorf("%s was answered with %v", name, err)
		}
	}
}

func TestQueuedChangesShareACommitAndNoneIsAnsweredBeforeIt(t *testing.T) {
	withQueuedWriters(t, func(w *queuedWriters) {
		ctx := w.t.Context()
		w.add(ctx, "first", nothingMore)
		w.add(ctx, "second", func(*Store) error {
			synctest.Wait()
			if saved := w.saved(); len(saved) > 0 || len(w.answers) > 0 {
				t.Errorf("during the second change, %v is saved and %v answered", saved, w.answers)
			}
			return nil
		})
		w.end("first", "second")
	})
}

func TestAChangeThatFailsIsUndoneAlone(t *testing.T) {
	withQueuedWriters(t, func(w *queuedWriters) {
		ctx := w.t.Context()
		givingUp, giveUp := context.WithCancel(ctx)
		defer giveUp()
		w.add(ctx, "first", nothingMore)
		w.add(ctx, "refused", func(*Store) error { return fault.Conflict.Errorf("no") })
		w.add(ctx, "panics", func(*Store) error { panic("bug") })
		w.add(givingUp, "gives up", func(tx *Store) error {
			giveUp()
			return tx.do(givingUp, "DELETE FROM notes")
		})
		w.add(ctx, "last", nothingMore)
		w.end("first", "last")
		if err := w.answers["refused"]; !errors.Is(err, fault.Conflict) {
			t.Errorf("the refusal became %v", err)
		}
	})
}

func TestACallerThatGivesUpAfterItsChangeStillLearnsThatItWasSaved(t *testing.T) {
	withQueuedWriters(t, func(w *queuedWriters) {
		ctx, giveUp := context.WithCancel(w.t.Context())
		defer giveUp()
		w.add(ctx, "first", nothingMore)
		w.add(w.t.Context(), "second", func(*Store) error {
			giveUp()
			synctest.Wait()
			return nil
		})
		w.end("first", "second")
	})
}

func TestAFullDiskFailsEveryChangeThatItTakesWithIt(t *testing.T) {
	withQueuedWriters(t, func(w *queuedWriters) {
		ctx := w.t.Context()
		w.add(ctx, "lost", nothingMore)
		w.add(ctx, "refused", func(*Store) error { return fault.Conflict.Errorf("the name of the lost change is taken") })
		w.add(ctx, "too large", func(tx *Store) error {
			w.ok(tx.do(ctx, "PRAGMA max_page_count = 20"))
			return tx.do(ctx, "INSERT INTO notes (filler) VALUES (zeroblob(1000000))")
		})
		w.add(ctx, "later", nothingMore)
		w.end("later")
		for _, name := range []string{"lost", "refused", "too large"} {
			if err := w.answers[name]; !errors.Is(err, fault.ErrOurs) {
				t.Errorf("%s was answered with %v, which is not our own trouble", name, err)
			}
		}
	})
}

func TestAnUrgentChangeIsCommittedAheadOfTheOrdinaryQueue(t *testing.T) {
	withQueuedWriters(t, func(w *queuedWriters) {
		ctx := w.t.Context()
		w.add(ctx, "next", func(*Store) error {
			synctest.Wait()
			return nil
		})
		w.add(ctx, "last", func(*Store) error {
			if saved := w.saved(); !slices.Contains(saved, "urgent") {
				t.Errorf("only %v is saved", saved)
			}
			return nil
		})
		w.add(Urgently(ctx), "urgent", nothingMore)
		w.end("urgent", "next", "last")
	})
}
