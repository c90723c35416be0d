package inspection

import (
	"context"
	"errors"
	"time"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// Ironic polls a node's status while its own start request is still under way, and takes
// an earlier run's end for the new one's. A start must read the node from Ironic before it
// can commit a run, which is slow in a burst. So it first announces itself in the database.

// announcementLife outlasts any start request. It ends the announcements of a process that died.
const announcementLife = 2 * time.Minute

// Announce makes a node's status show as starting until withdraw is called.
func (s *Service) Announce(ctx context.Context, ident string) (withdraw func()) {
	uuid, ok := node.ParseUUID(ident) // Ironic never uses a name
	if !ok || s.ownsNodes() {
		return func() {}
	}
	at := run.Now()
	if err := s.Store.AnnounceStart(ctx, uuid, at); err != nil {
		s.Log.Warn("cannot announce a start", "node", uuid, "error", err)
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readyWait)
		defer cancel()
		if err := s.Store.WithdrawStart(ctx, uuid, at, at.Add(-announcementLife)); err != nil {
			s.Log.Warn("cannot withdraw the announcement of a start", "node", uuid, "error", err)
		}
	}
}

// ShownStatus is Status for those who poll. A start that is only announced shows as a run without an ID.
func (s *Service) ShownStatus(ctx context.Context, ident string) (run.Run, error) {
	if s.ownsNodes() {
		return s.Status(ctx, ident)
	}
	return s.find(ctx, ident, func(ctx context.Context, uuid string) (run.Run, error) {
		// In this order, since a start commits its run before it withdraws.
		at, err := s.Store.AnnouncedStart(ctx, uuid, run.Now().Add(-announcementLife))
		if err != nil {
			return run.Run{}, err
		}
		r, err := s.Store.LatestRun(ctx, uuid)
		if at != 0 && (errors.Is(err, fault.NotFound) || err == nil && !r.Open() && r.StartedAt < at) {
			return run.Run{NodeUUID: uuid, State: run.Starting, StartedAt: at}, nil
		}
		return r, err
	})
}

// CommittedStatus is Status once an announced start has its run, so that an abort cannot overtake it.
func (s *Service) CommittedStatus(ctx context.Context, ident string) (r run.Run, err error) {
	committed, err := await(ctx, readyWait, func() (done bool, err error) {
		r, err = s.ShownStatus(ctx, ident)
		return r.ID != "", err
	})
	if err == nil && !committed {
		err = fault.Locked.Errorf("the start of node %s is still waiting for Ironic; try again shortly", ident)
	}
	return r, err
}
