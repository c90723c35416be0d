package inspection

import (
	"context"
	"fmt"
	"time"

	"muster/internal/platform/fault"
	"muster/internal/run"
)

// With manage_boot=false the caller powers the machine on as soon as the start replies.
// So the reply waits until the network is ready for it.

// readyWait bounds the wait for the PXE filter.
const readyWait = 10 * time.Second

// awaitFilter gives the workflow time to open the PXE filter.
func (s *Service) awaitFilter(ctx context.Context, started run.Run) (run.Run, error) {
	if started.State != run.Starting {
		return started, nil
	}
	var current run.Run
	ready, err := poll(ctx, readyWait, func() (done bool, err error) {
		current, err = s.Store.Run(ctx, started.ID)
		return current.State != run.Starting, err
	})
	if err != nil {
		return current, err
	}
	if ready {
		return current, nil
	}
	return s.Store.MarkWaiting(ctx, started.ID, s.Config.Inspection.Timeout, run.Event{
		Level: run.Warning, Step: "waiting",
		Message: fmt.Sprintf("the network was not ready after %s; the caller boots the machine all the same", readyWait),
	})
}

// awaitAttached waits until the node's Neutron port is ACTIVE. Its error tells the caller not to boot.
func (s *Service) awaitAttached(ctx context.Context, started run.Run) (run.Run, error) {
	limit := s.Config.Neutron.Timeout + time.Minute
	var current run.Run
	startEnded, err := poll(ctx, limit, func() (done bool, err error) {
		current, err = s.Store.Run(ctx, started.ID)
		return current.State != run.Starting || current.Decided(), err
	})
	if err != nil {
		return current, err
	}
	if !startEnded {
		reason := "the node was not on the inspection network after " + limit.String() + "; check that a worker is running"
		current, err = s.Store.Decide(ctx, started.ID, run.Failed, reason)
		if err != nil {
			return current, err
		}
		s.Outbox.SendRun(started.ID)
	}
	if current.Error != "" {
		return current, fault.Unavailable.Errorf("%s", current.Error)
	}
	return current, nil
}
