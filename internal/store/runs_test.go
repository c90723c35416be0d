package store_test

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func beginRun(t *testing.T, s *store.Store, nodeUUID string, keys ...run.LookupKey) (r run.Run) {
	t.Helper()
	ok(t, s.Atomically(t.Context(), func(tx *store.Store) error {
		last, err := tx.LockLatestRun(t.Context(), nodeUUID)
		if err == nil {
			r, err = tx.AddRun(t.Context(), run.Run{
				ID: uuid.NewString(), NodeUUID: nodeUUID, Kind: run.Inspection, State: run.Starting, StartedAt: run.Now(),
			}, last, keys)
		}
		return err
	}))
	return r
}

// wholeRun stores a run from its start to its end. A failure is a policy's.
func wholeRun(t *testing.T, s *store.Store, nodeUUID, failure string) run.Run {
	t.Helper()
	ctx, id := t.Context(), beginRun(t, s, nodeUUID).ID
	_, _, err := s.AcceptReport(ctx, id, run.Report{Digest: id, Body: []byte(`{}`)}, run.Event{})
	ok(t, err)
	_, err = s.SaveResult(ctx, id, store.Result{Failure: failure, PluginData: jsondoc.Object{}}, nil)
	ok(t, errors.Join(err, s.MarkApplied(ctx, id, failure == "", nil)))
	r, _, err := s.Finish(ctx, id, failure)
	ok(t, err)
	return r
}

func TestOneOfRacingOutcomesWins(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		for range 20 {
			id := beginRun(t, s, uuid.NewString()).ID
			var racers sync.WaitGroup
			told := make([]run.Outcome, 4)
			for i, outcome := range []run.Outcome{run.Reported, run.Aborted, run.TimedOut, run.Superseded} {
				racers.Go(func() {
					var r run.Run
					var err error
					if outcome == run.Reported {
						r, _, err = s.AcceptReport(t.Context(), id, run.Report{Body: []byte(`{}`)}, run.Event{})
					} else {
						r, err = s.Decide(t.Context(), id, outcome, string(outcome))
					}
					if told[i] = r.Outcome; err != nil {
						t.Error(err)
					}
				})
			}
			racers.Wait()
			r, err := s.Run(t.Context(), id)
			ok(t, err)
			same(t, "the winner as each racer was told", told, []run.Outcome{r.Outcome, r.Outcome, r.Outcome, r.Outcome})
			same(t, "has a report", r.ReportID != "", r.Outcome == run.Reported)
		}
	})
}

func TestRacingRunsLeaveOneLatest(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		var racers sync.WaitGroup
		for range 8 {
			racers.Go(func() { beginRun(t, s, "node") })
		}
		racers.Wait()
		counts, err := s.CountByState(t.Context())
		ok(t, err)
		same(t, "latest runs", counts, map[run.State]int{run.Starting: 1})
	})
}

func TestRepeatedStepsChangeNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, id := t.Context(), beginRun(t, s, "node", run.LookupKey{Kind: run.PXEMAC, Value: "mac"}).ID
		first, err := s.MarkWaiting(ctx, id, time.Minute, run.Event{})
		ok(t, err)
		again, err := s.MarkWaiting(ctx, id, time.Hour, run.Event{})
		ok(t, err)
		same(t, "run", again, first)

		first, _, err = s.Finish(ctx, id, "first\x00\xff")
		ok(t, err)
		again, changed, err := s.Finish(ctx, id, "second")
		ok(t, err)
		same(t, "finished again", []any{changed, again.FinishedAt, again.Error}, []any{false, first.FinishedAt, "first\uFFFD\uFFFD"})
		keys, err := s.KeysMatching(ctx, []string{"mac"})
		ok(t, err)
		same(t, "keys of an ended run", len(keys), 0)
	})
}

func TestAChangeIsUndeliveredUntilMarked(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, started := t.Context(), beginRun(t, s, "node")
		aborted, err := s.Decide(ctx, started.ID, run.Aborted, "")
		ok(t, err)
		for i, heard := range []run.Run{started, aborted} {
			ok(t, s.MarkDelivered(ctx, heard))
			changes, err := s.UndeliveredRuns(ctx)
			ok(t, err)
			same(t, "undelivered runs", len(changes), 1-i)
		}
	})
}

func TestStatusesPageNewestFirst(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		for i := range 5 {
			beginRun(t, s, fmt.Sprint(i))
		}
		wholeRun(t, s, "1", "")
		page := func(states []run.State, marker string) (nodes string) {
			runs, err := s.LatestRuns(t.Context(), states, marker, 3)
			ok(t, err)
			for _, r := range runs {
				nodes += r.NodeUUID
			}
			return nodes
		}
		same(t, "pages", []string{page(nil, ""), page(nil, "3"), page([]run.State{run.Finished}, "")}, []string{"143", "20", "1"})
	})
}

func TestPruneSparesWhatANodeStillShows(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		oldest, old := wholeRun(t, s, "node", ""), wholeRun(t, s, "node", "")
		accepted := wholeRun(t, s, "node", "")
		wholeRun(t, s, "node", "failed")
		lastFailed := wholeRun(t, s, "node", "failed")
		latest := beginRun(t, s, "node")
		prune := func(before run.Time, keep int) (left []string) {
			_, err := s.Prune(ctx, before, keep)
			ok(t, err)
			runs, err := s.RunsOf(ctx, "node")
			ok(t, err)
			for _, r := range runs {
				left = append(left, r.ID)
			}
			return left
		}
		same(t, "runs kept without limits", len(prune(0, 0)), 6)
		same(t, "the oldest of five kept", prune(0, 5)[4], old.ID)
		same(t, "runs kept however old", prune(math.MaxInt64, 0), []string{latest.ID, lastFailed.ID, accepted.ID})
		_, err := s.ReportBody(ctx, oldest.ReportID)
		same(t, "a pruned run's report", fault.KindOf(err), fault.NotFound)
		_, err = s.ReportBody(ctx, accepted.ReportID)
		ok(t, err)
	})
}

func TestForgetRefusesWhileARunIsOpen(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, done := t.Context(), wholeRun(t, s, "node", "")
		open := beginRun(t, s, "node")
		same(t, "error", fault.KindOf(s.Forget(ctx, "node")), fault.Locked)
		_, err := s.Run(ctx, done.ID)
		ok(t, err)
		_, _, err = s.Finish(ctx, open.ID, "aborted")
		ok(t, errors.Join(err, s.Forget(ctx, "node")))
		_, err = s.ReportBody(ctx, done.ReportID)
		same(t, "the report", fault.KindOf(err), fault.NotFound)
	})
}

func TestRefusalsAreBounded(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		for i := range 5 {
			ok(t, s.AddRefusal(t.Context(), run.Refusal{Reason: fmt.Sprint(i)}, 2))
		}
		kept, err := s.Refusals(t.Context(), 0, 100)
		ok(t, err)
		same(t, "count, newest, oldest", []any{len(kept), kept[0].Reason, kept[1].Reason}, []any{2, "4", "3"})
	})
}

func TestOneClaimOfThePowerOnSlotSucceeds(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		claims := make(chan bool, 8)
		var racers sync.WaitGroup
		for range cap(claims) {
			racers.Go(func() {
				if wait, err := s.ClaimSlot(t.Context(), time.Hour); err == nil && wait == 0 {
					claims <- true
				}
			})
		}
		racers.Wait()
		same(t, "claims", len(claims), 1)
	})
}
