package inspection

import (
	"context"
	"errors"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/registry"
	"muster/internal/run"
)

// A start is "pending" from the arrival of its request until its run is committed.

// Status returns a node's latest run. A pending start shows as a starting run without an ID.
func (s *Service) Status(ctx context.Context, ident string) (run.Run, error) {
	uuid, err := registry.UUIDOf(ctx, s.Registry, ident)
	if err != nil {
		return run.Run{}, err
	}
	// In this order, since a start commits its run before it stops being pending.
	pendingSince, err := s.Registry.PendingStart(ctx, uuid)
	if err != nil {
		return run.Run{}, err
	}
	latest, err := s.Store.LatestRun(ctx, uuid)
	neverInspected := errors.Is(err, fault.NotFound)
	endedEarlier := err == nil && !latest.Open() && latest.StartedAt < pendingSince
	if pendingSince != 0 && (neverInspected || endedEarlier) {
		return run.Run{NodeUUID: uuid, State: run.Starting, StartedAt: pendingSince}, nil
	}
	return latest, err
}

// committedStatus is Status once a pending start has its run, so that an abort cannot overtake the start.
func (s *Service) committedStatus(ctx context.Context, ident string) (latest run.Run, err error) {
	committed, err := poll(ctx, readyWait, func() (done bool, err error) {
		latest, err = s.Status(ctx, ident)
		return latest.Exists(), err
	})
	if err != nil {
		return latest, err
	}
	if !committed {
		return latest, fault.Locked.Errorf("the start of node %s is still waiting for Ironic; try again shortly", ident)
	}
	return latest, nil
}

// notePendingStart makes a node's status show as starting until remove is called.
func (s *Service) notePendingStart(ctx context.Context, ident string) (remove func(), err error) {
	uuid, isUUID := node.ParseUUID(ident)
	if !isUUID {
		return func() {}, nil // Only Ironic polls so early, and it never uses a name.
	}
	removeNote, err := s.Registry.NotePendingStart(ctx, uuid)
	if errors.Is(err, fault.ErrOurs) {
		return nil, err // Each further step would wait as long for the database.
	}
	if err != nil {
		s.Log.Warn("cannot announce a start", "node", uuid, "error", err)
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readyWait)
		defer cancel()
		if err := removeNote(ctx); err != nil {
			s.Log.Warn("cannot withdraw the announcement of a start", "node", uuid, "error", err)
		}
	}, nil
}
