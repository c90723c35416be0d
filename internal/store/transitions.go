package store

import (
	"context"
	"errors"
	"time"

	"muster/internal/node"
	"muster/internal/platform/fault"
)

// Every change to a run is made under its row's lock and only if the row allows
// it, so each may be repeated, and of two that race the first wins.

// LockLatestRun is LatestRun for a transaction that will replace or join it. A node
// that was never inspected gives the zero Run.
func (s *Store) LockLatestRun(ctx context.Context, nodeUUID string) (run Run, err error) {
	err = s.get(ctx, &run, "SELECT * FROM runs WHERE node_uuid = ? AND latest"+s.forUpdate(), nodeUUID)
	if errors.Is(err, fault.NotFound) {
		return Run{}, nil
	}
	return run, err
}

// AddRun makes run its node's latest, in place of the one that LockLatestRun returned.
func (s *Store) AddRun(ctx context.Context, run, replaced Run, keys []LookupKey) (Run, error) {
	run.Latest, run.News = true, 1
	return run, s.Atomically(ctx, func(tx *Store) error {
		if replaced.ID != "" {
			if err := tx.do(ctx, "UPDATE runs SET latest = FALSE WHERE id = ?", replaced.ID); err != nil {
				return err
			}
			if err := tx.dropKeys(ctx, replaced.ID); err != nil {
				return err
			}
		}
		added, err := tx.insert(ctx, "runs", run)
		if err != nil {
			return err
		}
		if !added {
			return errRaced
		}
		if err := tx.addKeys(ctx, run.ID, keys); err != nil {
			return err
		}
		return tx.follow(ctx, run)
	})
}

// Follow makes the node's provision state follow a run that the inspect verb has joined.
func (s *Store) Follow(ctx context.Context, id string) (Run, error) {
	run, _, err := s.change(ctx, id, func(tx *Store, run *Run) (bool, error) {
		run.ByVerb = true
		return true, tx.follow(ctx, *run)
	})
	return run, err
}

// MarkBooted is committed just before power-on. It reports false if the run no longer wants a boot.
func (s *Store) MarkBooted(ctx context.Context, id string) (bool, error) {
	run, _, err := s.change(ctx, id, func(_ *Store, run *Run) (bool, error) {
		if run.Outcome != Undecided || run.BootedAt != 0 {
			return false, nil
		}
		run.BootedAt = Now()
		return true, nil
	})
	return run.Outcome == Undecided, err
}

// MarkWaiting ends the start and fixes the deadline, once.
func (s *Store) MarkWaiting(ctx context.Context, id string, timeout time.Duration, event Event) (Run, error) {
	run, _, err := s.change(ctx, id, func(tx *Store, run *Run) (bool, error) {
		if run.Outcome != Undecided || run.State != Starting {
			return false, nil
		}
		run.State, run.WaitingAt = Waiting, Now()
		run.Deadline = run.WaitingAt.Add(timeout)
		return true, errors.Join(tx.Record(ctx, id, event), tx.follow(ctx, *run))
	})
	return run, err
}

// MarkEnrolled moves a discovery on to processing.
func (s *Store) MarkEnrolled(ctx context.Context, id string, event Event) error {
	_, _, err := s.change(ctx, id, func(tx *Store, run *Run) (bool, error) {
		if run.State != Enrolling {
			return false, nil
		}
		run.State = Processing
		return true, tx.Record(ctx, id, event)
	})
	return err
}

// Decide ends a run's wait without a report. It returns the run with whichever outcome won.
func (s *Store) Decide(ctx context.Context, id string, outcome Outcome, reason string) (Run, error) {
	run, _, err := s.change(ctx, id, func(tx *Store, run *Run) (bool, error) {
		if run.Outcome != Undecided {
			return false, nil
		}
		run.Outcome, run.Error = outcome, reason
		run.News++
		if outcome == Aborted || outcome == Superseded {
			run.State = Aborting
		}
		return true, tx.Record(ctx, id, Event{Level: Error, Step: string(outcome), Message: reason})
	})
	return run, err
}

// AcceptReport stores a run's report, if nothing has decided the run yet.
func (s *Store) AcceptReport(ctx context.Context, id string, report Report, event Event) (run Run, won bool, err error) {
	return s.change(ctx, id, func(tx *Store, run *Run) (bool, error) {
		if run.Outcome != Undecided {
			return false, nil
		}
		if err := tx.AddReport(ctx, run, report); err != nil {
			return false, err
		}
		run.State = Processing
		run.News++
		return true, errors.Join(tx.Record(ctx, id, event), tx.follow(ctx, *run))
	})
}

// Finish shows a run's end. An error that came with the outcome stands before failure.
func (s *Store) Finish(ctx context.Context, id, failure string) (run Run, first bool, err error) {
	return s.change(ctx, id, func(tx *Store, run *Run) (bool, error) {
		if !run.Open() {
			return false, nil
		}
		if run.Error == "" {
			run.Error = failure
		}
		run.State, run.FinishedAt = Finished, Now()
		event := Event{Step: "finished", Message: "inspection finished"}
		if run.Error != "" {
			run.State = Errored
			event = Event{Level: Error, Step: "error", Message: run.Error}
		}
		if run.Outcome == Undecided {
			run.Outcome = Failed
		}
		return true, errors.Join(tx.Record(ctx, id, event), tx.dropKeys(ctx, id), tx.follow(ctx, *run))
	})
}

// change lets edit work on a run under its lock, and saves the run if edit says so.
func (s *Store) change(ctx context.Context, id string, edit func(tx *Store, run *Run) (bool, error)) (run Run, changed bool, err error) {
	err = s.Atomically(ctx, func(tx *Store) error {
		if err := tx.get(ctx, &run, "SELECT * FROM runs WHERE id = ?"+tx.forUpdate(), id); err != nil {
			return missing(err, "run %s was not found", id)
		}
		before := run
		if changed, err = edit(tx, &run); err != nil || !changed {
			return err
		}
		return tx.update(ctx, "runs", before, run)
	})
	return run, changed, err
}

// follow moves the node along with a run that the inspect verb began. It is part of
// the run's transaction, so the two APIs cannot disagree.
func (s *Store) follow(ctx context.Context, run Run) error {
	if !run.ByVerb || !run.Latest {
		return nil
	}
	_, err := s.UpdateNode(ctx, run.NodeUUID, func(n *node.Node) error {
		now := Now().Time()
		switch {
		case n.ProvisionState != node.Inspecting && n.ProvisionState != node.InspectWait:
		case run.State == Waiting:
			n.MoveTo(node.InspectWait, node.Manageable, now)
		case run.State == Finished:
			n.MoveTo(node.Manageable, "", now)
			n.InspectionStartedAt, n.InspectionFinishedAt = time.Time{}, now
		case run.State == Errored:
			n.MoveTo(node.InspectFailed, node.Manageable, now)
			n.InspectionStartedAt, n.LastError = time.Time{}, run.Error
		default:
			n.MoveTo(node.Inspecting, node.Manageable, now)
		}
		return nil
	})
	return err
}
