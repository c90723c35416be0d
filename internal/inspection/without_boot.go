package inspection

import (
	"context"
	"errors"
	"fmt"
	"time"

	"muster/internal/inspection/lookup"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// Four kinds of run have their report from the outset, and boot nothing: a discovery, a reapply,
// the report that a machine in service sends unasked, and an inspection that Ironic ran by itself.

// attachReport gives such a run its report, within the transaction that stores the run.
type attachReport func(tx *store.Store, r *run.Run) error

func attachNew(ctx context.Context, report run.Report) attachReport {
	return func(tx *store.Store, r *run.Run) error {
		r.SetReport(report)
		return tx.AddReport(ctx, *r, report)
	}
}

// addWithReport commits such a run. It is fault.Conflict while the node has an open one.
func (s *Service) addWithReport(ctx context.Context, wanted newRun, attach attachReport) (added run.Run, err error) {
	err = s.Store.Atomically(ctx, func(tx *store.Store) error {
		added = wanted.Run
		last, err := tx.LockLatestRun(ctx, added.NodeUUID)
		if err != nil {
			return err
		}
		// Either a deletion sees the new run, or we see the deletion. A discovery has no node yet.
		if added.Kind != run.Discovery {
			if err := s.Registry.LockNode(ctx, tx, added.NodeUUID); err != nil {
				return err
			}
		}
		if isOpen(last) {
			return errStillOpen(added, last)
		}
		added.StartedAt = startTimeAfter(last)
		if err := attach(tx, &added); err != nil {
			return err
		}
		added, err = tx.AddRun(ctx, added, last, wanted.keys)
		if err != nil {
			return err
		}
		if err := tx.SetRunRack(ctx, added.ID, wanted.rack); err != nil {
			return err
		}
		return tx.Record(ctx, added.ID, wanted.events...)
	})
	if err != nil {
		return run.Run{}, err
	}
	s.Outbox.SendRun(added.ID)
	return added, nil
}

func errStillOpen(wanted, last run.Run) error {
	return fault.Conflict.Errorf("node %s has an inspection in state %s; try again when it has ended", wanted.Label(), last.State)
}

// maxUnaskedPerHour bounds what anonymous callers can store. An agent that runs as a daemon sends 12.
const maxUnaskedPerHour = 60

// acceptUnasked handles the report of a known node that is not being inspected. Only a
// machine in service may send one, and only with inspection.permit_active.
func (s *Service) acceptUnasked(ctx context.Context, in incoming, match lookup.Match, last run.Run) (run.Run, error) {
	if !s.Config.Inspection.PermitActive {
		return run.Run{}, notBeingInspected(match, last)
	}
	n, err := s.Registry.Node(ctx, match.UUID)
	if err != nil && !errors.Is(err, fault.NotFound) {
		return run.Run{}, err
	}
	if !n.ProvisionState.InService() {
		return run.Run{}, notBeingInspected(match, last)
	}
	recent, err := s.Store.CountRunsSince(ctx, n.UUID, run.Now().Add(-time.Hour))
	if err != nil {
		return run.Run{}, err
	}
	if recent >= maxUnaskedPerHour {
		return run.Run{}, refuseFor(match, "node %s has sent %d reports within the hour", match.Label, recent)
	}
	wanted, err := s.runOn(ctx, n, run.InService, run.Processing)
	if err != nil {
		return run.Run{}, err
	}
	wanted.events = []run.Event{in.event()}
	added, err := s.addWithReport(ctx, wanted, attachNew(ctx, in.stored))
	if errors.Is(err, fault.Conflict) {
		return run.Run{}, refuseFor(match, "%s", err)
	}
	return added, err
}

func notBeingInspected(match lookup.Match, last run.Run) error {
	reason := fmt.Sprintf("node %s is not being inspected", match.Label)
	if last.Exists() {
		reason += fmt.Sprintf("; its last run ended at %s (%s)", last.FinishedAt.Time().Format(time.RFC3339), last.Outcome)
	}
	return refuseFor(match, "%s", reason)
}
