package store

import (
	"context"
	"errors"
	"time"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// Every change to a run is made under its row's lock and only if the row allows
// it, so each may be repeated, and of two that race the first wins.

// LockLatestRun is LatestRun for a transaction that will replace or join it. A node
// that was never inspected gives the zero Run.
func (s *Store) LockLatestRun(ctx context.Context, nodeUUID string) (r run.Run, err error) {
	err = s.get(ctx, &r, "SELECT * FROM runs WHERE node_uuid = ? AND latest"+s.forUpdate(), nodeUUID)
	if errors.Is(err, fault.NotFound) {
		return run.Run{}, nil
	}
	return r, err
}

// AddRun makes run its node's latest, in place of the one that LockLatestRun returned.
func (s *Store) AddRun(ctx context.Context, r, replaced run.Run, keys []run.LookupKey) (run.Run, error) {
	r.Latest, r.News = true, 1
	return r, s.Atomically(ctx, func(tx *Store) error {
		if replaced.ID != "" {
			if err := tx.do(ctx, "UPDATE runs SET latest = FALSE WHERE id = ?", replaced.ID); err != nil {
				return err
			}
			if err := tx.dropKeys(ctx, replaced.ID); err != nil {
				return err
			}
		}
		added, err := tx.insert(ctx, "runs", r)
		if err != nil {
			return err
		}
		if !added {
			return errRaced
		}
		if err := tx.addKeys(ctx, r.ID, keys); err != nil {
			return err
		}
		return tx.follow(ctx, r)
	})
}

// Follow makes the node's provision state follow a run that the inspect verb has joined.
func (s *Store) Follow(ctx context.Context, id string) (run.Run, error) {
	r, _, err := s.change(ctx, id, func(tx *Store, r *run.Run) (bool, error) {
		r.ByVerb = true
		return true, tx.follow(ctx, *r)
	})
	return r, err
}

// MarkBooted is committed just before power-on. It reports false if the run no longer wants a boot.
func (s *Store) MarkBooted(ctx context.Context, id string) (bool, error) {
	r, _, err := s.change(ctx, id, func(_ *Store, r *run.Run) (bool, error) {
		if r.Outcome != run.Undecided || r.BootedAt != 0 {
			return false, nil
		}
		r.BootedAt = run.Now()
		return true, nil
	})
	return r.Outcome == run.Undecided, err
}

// MarkWaiting ends the start and fixes the deadline, once.
func (s *Store) MarkWaiting(ctx context.Context, id string, timeout time.Duration, event run.Event) (run.Run, error) {
	r, _, err := s.change(ctx, id, func(tx *Store, r *run.Run) (bool, error) {
		if r.Outcome != run.Undecided || r.State != run.Starting {
			return false, nil
		}
		r.State, r.WaitingAt = run.Waiting, run.Now()
		r.Deadline = r.WaitingAt.Add(timeout)
		return true, errors.Join(tx.Record(ctx, id, event), tx.follow(ctx, *r))
	})
	return r, err
}

// MarkEnrolled moves a discovery on to processing.
func (s *Store) MarkEnrolled(ctx context.Context, id string, event run.Event) error {
	_, _, err := s.change(ctx, id, func(tx *Store, r *run.Run) (bool, error) {
		if r.State != run.Enrolling {
			return false, nil
		}
		r.State = run.Processing
		return true, tx.Record(ctx, id, event)
	})
	return err
}

// Decide ends a run's wait without a report. It returns the run with whichever outcome won.
func (s *Store) Decide(ctx context.Context, id string, outcome run.Outcome, reason string) (run.Run, error) {
	r, _, err := s.change(ctx, id, func(tx *Store, r *run.Run) (bool, error) {
		if r.Outcome != run.Undecided {
			return false, nil
		}
		r.Outcome, r.Error = outcome, reason
		r.News++
		if outcome == run.Aborted || outcome == run.Superseded {
			r.State = run.Aborting
		}
		return true, tx.Record(ctx, id, run.Event{Level: run.Error, Step: string(outcome), Message: reason})
	})
	return r, err
}

// AcceptReport stores a run's report, if nothing has decided the run yet.
func (s *Store) AcceptReport(ctx context.Context, id string, report run.Report, event run.Event) (r run.Run, won bool, err error) {
	return s.change(ctx, id, func(tx *Store, r *run.Run) (bool, error) {
		if r.Outcome != run.Undecided {
			return false, nil
		}
		if err := tx.AddReport(ctx, r, report); err != nil {
			return false, err
		}
		r.State = run.Processing
		r.News++
		return true, errors.Join(tx.Record(ctx, id, event), tx.follow(ctx, *r))
	})
}

// Finish shows a run's end. An error that came with the outcome stands before failure.
func (s *Store) Finish(ctx context.Context, id, failure string) (r run.Run, first bool, err error) {
	return s.change(ctx, id, func(tx *Store, r *run.Run) (bool, error) {
		if !r.Open() {
			return false, nil
		}
		if r.Error == "" {
			r.Error = failure
		}
		r.State, r.FinishedAt = run.Finished, run.Now()
		event := run.Event{Step: "finished", Message: "inspection finished"}
		if r.Error != "" {
			r.State = run.Errored
			event = run.Event{Level: run.Error, Step: "error", Message: r.Error}
		}
		if r.Outcome == run.Undecided {
			r.Outcome = run.Failed
		}
		return true, errors.Join(tx.Record(ctx, id, event), tx.dropKeys(ctx, id), tx.follow(ctx, *r))
	})
}

// change lets edit work on a run under its lock, and saves the run if edit says so.
func (s *Store) change(ctx context.Context, id string, edit func(tx *Store, r *run.Run) (bool, error)) (r run.Run, changed bool, err error) {
	err = s.Atomically(ctx, func(tx *Store) error {
		if err := tx.get(ctx, &r, "SELECT * FROM runs WHERE id = ?"+tx.forUpdate(), id); err != nil {
			return missing(err, "run %s was not found", id)
		}
		before := r
		if changed, err = edit(tx, &r); err != nil || !changed {
			return err
		}
		return tx.update(ctx, "runs", before, r)
	})
	return r, changed, err
}

// follow moves the node along with a run that the inspect verb began. It is part of
// the run's transaction, so the two APIs cannot disagree.
func (s *Store) follow(ctx context.Context, r run.Run) error {
	if !r.ByVerb || !r.Latest {
		return nil
	}
	_, err := s.UpdateNode(ctx, r.NodeUUID, func(n *node.Node) error {
		now := run.Now().Time()
		switch {
		case n.ProvisionState != node.Inspecting && n.ProvisionState != node.InspectWait:
		case r.State == run.Waiting:
			n.MoveTo(node.InspectWait, node.Manageable, now)
		case r.State == run.Finished:
			n.MoveTo(node.Manageable, "", now)
			n.InspectionStartedAt, n.InspectionFinishedAt = time.Time{}, now
		case r.State == run.Errored:
			n.MoveTo(node.InspectFailed, node.Manageable, now)
			n.InspectionStartedAt, n.LastError = time.Time{}, r.Error
		default:
			n.MoveTo(node.Inspecting, node.Manageable, now)
		}
		return nil
	})
	return err
}
