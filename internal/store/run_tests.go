package store

import (
	"context"
	"errors"
	"time"

	"muster/internal/platform/fault"
	"muster/internal/run"
)

var selectTests = selectFrom("run_tests", run.Testing{})

// AddTests records the tests that a new run asks for.
func (s *Store) AddTests(ctx context.Context, t run.Testing) error {
	return s.insertOrRace(ctx, "run_tests", t)
}

// Tests returns a run's tests. They are the zero Testing if it asks for none.
func (s *Store) Tests(ctx context.Context, runID string) (run.Testing, error) {
	return s.findTests(ctx, "run_id = ?", runID)
}

// TestsOfReport is Tests for the run that first had a report, which a reapply shares.
func (s *Store) TestsOfReport(ctx context.Context, r run.Run) (run.Testing, error) {
	return s.findTests(ctx, "run_id IN (SELECT id FROM runs WHERE node_uuid = ? AND report_id = ?)", r.NodeUUID, r.ReportID)
}

func (s *Store) findTests(ctx context.Context, condition string, args ...any) (t run.Testing, err error) {
	err = s.get(ctx, &t, selectTests+" WHERE "+condition, args...)
	if errors.Is(err, fault.NotFound) {
		return run.Testing{}, nil
	}
	return t, err
}

// TestsUnderWay returns the tests that these runs' machines are in, by the run's ID.
func (s *Store) TestsUnderWay(ctx context.Context, runs []run.Run) (map[string]run.Testing, error) {
	var waiting []string
	for _, r := range runs {
		if r.State == run.Waiting && !r.Decided() {
			waiting = append(waiting, r.ID)
		}
	}
	all, err := listIn[run.Testing](ctx, s, selectTests+" WHERE began_at <> 0 AND run_id IN ", waiting)
	byRun := make(map[string]run.Testing, len(all))
	for _, t := range all {
		byRun[t.RunID] = t
	}
	return byRun, err
}

// HearFromTests notes that a run's ramdisk is testing, and moves the run's deadline. Edit changes the tests' row
// under the run's lock, and returns any events. It reports false, and changes nothing, if the run is not waiting.
func (s *Store) HearFromTests(ctx context.Context, runID string, silence time.Duration, edit func(*run.Testing) []run.Event) (r run.Run, heard bool, err error) {
	return s.changeRun(ctx, runID, func(tx *Store, r *run.Run) (bool, error) {
		t, err := tx.Tests(ctx, runID)
		if err != nil {
			return false, err
		}
		events := edit(&t)
		if !r.HearFromTests(t, silence) {
			return false, nil
		}
		err = tx.do(ctx, "UPDATE run_tests SET began_at = ?, digest = ?, test = ?, percent = ? WHERE run_id = ?", t.BeganAt, t.Digest, t.Test, t.Percent, runID)
		if err != nil {
			return false, err
		}
		return true, tx.Record(ctx, runID, events...)
	})
}

// TimeOutAt is Decide for a deadline that has passed. It changes nothing if the deadline has moved on since.
func (s *Store) TimeOutAt(ctx context.Context, id string, deadline run.Time, reason string) (run.Run, error) {
	return s.decideIf(ctx, id, run.TimedOut, reason, func(r run.Run) bool { return r.Deadline <= deadline })
}
