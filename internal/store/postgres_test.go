package store_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/uuid"

	"muster/internal/platform/fault"
	"muster/internal/platform/secret"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

func TestStatementsArePreparedOnlyOnADirectConnection(t *testing.T) {
	t.Parallel()
	server := storetest.SharedPostgres(t)
	direct := server.NewDatabase(t)
	for url, want := range map[string]bool{direct: true, storetest.Via(t, server.NewDatabase(t), server.StartPgBouncer(t)): false} {
		count, err := storetest.Open(t, url, secret.NewKey()).CountPrepared(t.Context())
		ok(t, err)
		same(t, "statements are prepared on "+url, count > 0, want)
	}
}

func TestATransactionSeesItsHeldWrites(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		r := beginRun(t, s, uuid.NewString())
		countOurs := func(db *store.Store) (count int) {
			events, err := db.Events(ctx, r.ID)
			ok(t, err)
			for _, e := range events {
				count += strings.Count(e.Step, "ours")
			}
			return count
		}
		errUndo := errors.New("undo")
		err := s.Atomically(ctx, func(tx *store.Store) error {
			ok(t, errors.Join(tx.Record(ctx, r.ID, run.Event{Step: "ours"}), tx.Record(ctx, r.ID, run.Event{Step: "ours"})))
			same(t, "events within the transaction", countOurs(tx), 2)
			ok(t, tx.Record(ctx, r.ID, run.Event{Step: "ours"}))
			return errUndo
		})
		same(t, "undone", errors.Is(err, errUndo), true)
		same(t, "events after the rollback", countOurs(s), 0)

		err = s.Atomically(ctx, func(tx *store.Store) error {
			return errors.Join(tx.Record(ctx, r.ID, run.Event{Step: "ours"}), tx.Record(ctx, "no such run", run.Event{}))
		})
		same(t, "a last write that fails is the transaction's error", errors.Is(err, fault.Conflict), true)
		same(t, "events after that", countOurs(s), 0)
	})
}
