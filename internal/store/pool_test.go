package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestConnectionsAreGivenOutInOrderWithUrgentCallsAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		readers, only, err := sqlitePools(t.TempDir()+"/db", time.Second)
		if err != nil {
			t.Fatal(err)
		}
		defer readers.Close()
		defer only.Close()
		_, giveBack, err := only.take(t.Context())
		if err != nil {
			t.Fatal(err)
		}

		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, _, err := only.take(impatient); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a call that gives up: %v", err)
		}

		var order []string
		var callers sync.WaitGroup
		for _, name := range []string{"first", "second", "third", "urgent"} {
			ctx := t.Context()
			if name == "urgent" {
				ctx = Urgently(ctx)
			}
			callers.Go(func() {
				_, giveBack, err := only.take(ctx)
				if err != nil {
					t.Error(err)
					return
				}
				order = append(order, name)
				giveBack()
			})
			synctest.Wait()
		}
		giveBack()
		callers.Wait()
		if want := []string{"urgent", "first", "second", "third"}; !slices.Equal(order, want) {
			t.Errorf("got %v, want %v", order, want)
		}
	})
}

func TestOrdinaryCallsTakeTurnsBesideAnUrgentOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		readers, writers, err := sqlitePools(t.TempDir()+"/db", time.Second)
		if err != nil {
			t.Fatal(err)
		}
		defer readers.Close()
		defer writers.Close()
		// The clock is synctest's, so the waits are exact.
		take := func(ctx context.Context, what string, wantWait time.Duration) (giveBack func()) {
			began := time.Now()
			_, giveBack, err := readers.take(ctx)
			if err != nil {
				t.Fatal(err)
			}
			if waited := time.Since(began); waited != wantWait {
				t.Errorf("%s waited %s, want %s", what, waited, wantWait)
			}
			return giveBack
		}
		endUrgent := take(Urgently(t.Context()), "the urgent call", 0)
		time.AfterFunc(time.Millisecond, take(t.Context(), "the first call", 0))
		defer take(t.Context(), "the call behind a short one", time.Millisecond)()
		take(t.Context(), "the call behind a long one", longestYield)()
		take(Urgently(t.Context()), "a second urgent call", 0)()
		endUrgent()
		take(t.Context(), "a call after the urgent ones", 0)()
	})
}

func TestConvertKeepsTheOrderAndTheErrorOfALongList(t *testing.T) {
	rows := make([]int, 2501)
	for i := range rows {
		rows[i] = i
	}
	same, err := convert(rows, func(row int) (int, error) { return row, nil })
	if err != nil || !slices.Equal(same, rows) {
		t.Errorf("the list has changed: %v", err)
	}
	errBad := errors.New("bad row")
	for _, bad := range []int{0, len(rows) - 1} {
		_, err := convert(rows, func(row int) (int, error) {
			if row == bad {
				return 0, errBad
			}
			return row, nil
		})
		if !errors.Is(err, errBad) {
			t.Errorf("with row %d bad: %v", bad, err)
		}
	}
}
