package store

import (
	"context"
	"errors"
	"time"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// The methods in this file save the transitions of package run, each in one transaction
// with what belongs to it: its event, its report, and the node's provision state.

// LockLatestRun is LatestRun for a transaction that will replace or join it. A node
// that was never inspected gives the zero Run.
func (s *Store) LockLatestRun(ctx context.Context, nodeUUID string) (r run.Run, err error) {
	err = s.get(ctx, &r, selectRuns+" WHERE node_uuid = ? AND latest"+s.forUpdate(), nodeUUID)
	if errors.Is(err, fault.NotFound) {
		return run.Run{}, nil
	}
	return r, err
}

// AddRun makes r its node's latest run, in place of the one that LockLatestRun returned.
func (s *Store) AddRun(ctx context.Context, r, replaced run.Run, keys []run.LookupKey) (run.Run, error) {
	r.Latest = true
	r.Version = 1
	return r, s.Atomically(ctx, func(tx *Store) error {
		if replaced.Exists() {
			if err := tx.do(ctx, "UPDATE runs SET latest = FALSE WHERE id = ?", replaced.ID); err != nil {
				return err
			}
			if err := tx.dropKeys(ctx, replaced.ID); err != nil {
				return err
			}
		}
		if err := tx.insertOrRace(ctx, "runs", r); err != nil {
			return err
		}
		tx.notes.addRun(run.Run{}, r)
		if err := tx.addKeys(ctx, r.ID, keys); err != nil {
			return err
		}
		if err := tx.updateProvisionState(ctx, r); err != nil {
			return err
		}
		return tx.summariseRun(ctx, r)
	})
}

// MarkByVerb makes the node's provision state follow a run that the verb inspect has joined.
func (s *Store) MarkByVerb(ctx context.Context, id string) (run.Run, error) {
	r, _, err := s.changeRun(ctx, id, func(tx *Store, r *run.Run) (bool, error) {
		r.ByVerb = true
		return true, tx.updateProvisionState(ctx, *r)
	})
	return r, err
}

// MarkBooted is committed just before power-on. It reports false if the run no longer wants a boot.
func (s *Store) MarkBooted(ctx context.Context, id string) (bool, error) {
	r, _, err := s.changeRun(ctx, id, func(_ *Store, r *run.Run) (bool, error) {
		return r.MarkBooted(), nil
	})
	return !r.Decided(), err
}

// MarkWaiting ends the start and fixes the deadline, once.
func (s *Store) MarkWaiting(ctx context.Context, id string, timeout time.Duration, event run.Event) (run.Run, error) {
	r, _, err := s.changeRun(ctx, id, func(tx *Store, r *run.Run) (bool, error) {
		if !r.MarkWaiting(timeout) {
			return false, nil
		}
		return true, tx.recordStateChange(ctx, *r, event)
	})
	return r, err
}

// MarkEnrolled moves a discovery on to processing.
func (s *Store) MarkEnrolled(ctx context.Context, id string, event run.Event) error {
	_, _, err := s.changeRun(ctx, id, func(tx *Store, r *run.Run) (bool, error) {
		if !r.MarkEnrolled() {
			return false, nil
		}
		return true, tx.Record(ctx, id, event)
	})
	return err
}

// Decide ends a run's wait without a report. It returns the run with whichever outcome won.
func (s *Store) Decide(ctx context.Context, id string, outcome run.Outcome, reason string) (run.Run, error) {
	return s.decideIf(ctx, id, outcome, reason, func(run.Run) bool { return true })
}

func (s *Store) decideIf(ctx context.Context, id string, outcome run.Outcome, reason string, holds func(run.Run) bool) (run.Run, error) {
	r, _, err := s.changeRun(ctx, id, func(tx *Store, r *run.Run) (bool, error) {
		if !holds(*r) || !r.Decide(outcome, reason) {
			return false, nil
		}
		return true, tx.Record(ctx, id, run.Event{Level: run.Error, Step: string(outcome), Message: reason})
	})
	return r, err
}

// AcceptReport stores a run's report, if nothing has decided the run yet.
func (s *Store) AcceptReport(ctx context.Context, id string, report run.Report, events ...run.Event) (r run.Run, accepted bool, err error) {
	return s.changeRun(ctx, id, func(tx *Store, r *run.Run) (bool, error) {
		if !r.AcceptReport(report) {
			return false, nil
		}
		if err := tx.AddReport(ctx, *r, report); err != nil {
			return false, err
		}
		return true, tx.recordStateChange(ctx, *r, events...)
	})
}

// Finish ends a run. It reports false if the run had ended already.
func (s *Store) Finish(ctx context.Context, id, failure string) (r run.Run, first bool, err error) {
	return s.changeRun(ctx, id, func(tx *Store, r *run.Run) (bool, error) {
		if !r.Finish(failure) {
			return false, nil
		}
		if err := tx.dropKeys(ctx, id); err != nil {
			return false, err
		}
		if err := tx.notifyOfEnd(ctx, *r); err != nil {
			return false, err
		}
		return true, tx.recordStateChange(ctx, *r, r.LastEvent())
	})
}

// changeRun lets edit work on a run under its lock, and saves the run if edit reports a change.
func (s *Store) changeRun(ctx context.Context, id string, edit func(tx *Store, r *run.Run) (bool, error)) (r run.Run, changed bool, err error) {
	err = s.Atomically(ctx, func(tx *Store) error {
		if err := tx.get(ctx, &r, selectRuns+" WHERE id = ?"+tx.forUpdate(), id); err != nil {
			return missing(err, "run %s was not found", id)
		}
		before := r
		changed, err = edit(tx, &r)
		if err != nil {
			return err
		}
		if !changed {
			return nil
		}
		if err := tx.updateLater(ctx, "runs", before, r); err != nil {
			return err
		}
		tx.notes.addRun(before, r)
		if r.State == before.State {
			return nil
		}
		return tx.summariseRun(ctx, r)
	})
	return r, changed, err
}

func (s *Store) recordStateChange(ctx context.Context, r run.Run, events ...run.Event) error {
	if err := s.Record(ctx, r.ID, events...); err != nil {
		return err
	}
	return s.updateProvisionState(ctx, r)
}

// updateProvisionState is part of the run's transaction, so that the two APIs cannot disagree.
func (s *Store) updateProvisionState(ctx context.Context, r run.Run) error {
	if !r.ByVerb || !r.Latest {
		return nil
	}
	_, err := s.UpdateNode(ctx, r.NodeUUID, func(n *node.Node) error {
		n.FollowInspection(r, run.Now().Time())
		return nil
	})
	return err
}
