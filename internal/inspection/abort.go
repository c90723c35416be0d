package inspection

import (
	"context"
	"errors"
	"math"
	"time"

	"muster/internal/platform/fault"
	"muster/internal/run"
)

// Abort ends a run that is starting or waiting. For any other run it changes nothing.
// It does not wait, as Ironic holds the node's lock until we answer.
func (s *Service) Abort(ctx context.Context, ident string) (run.Run, error) {
	r, err := s.CommittedStatus(ctx, ident)
	if err != nil || r.Outcome != run.Undecided {
		return r, err
	}
	if r, err = s.Store.Decide(ctx, r.ID, run.Aborted, run.AbortedText); err != nil {
		return r, err
	}
	if r.Outcome == run.Superseded {
		return s.Abort(ctx, r.NodeUUID)
	}
	s.Courier.Send(r.ID)
	return r, nil
}

// AbortAndSettle aborts a node's run, if it has one, and waits up to limit until the
// machine is off and the run has ended. It reports whether that happened in time.
func (s *Service) AbortAndSettle(ctx context.Context, nodeUUID string, limit time.Duration) (bool, error) {
	if _, err := s.Abort(ctx, nodeUUID); err != nil && !errors.Is(err, fault.NotFound) {
		return false, err
	}
	return await(ctx, limit, func() (bool, error) {
		open, err := s.Store.CountOpenRuns(ctx, nodeUUID, math.MaxInt64)
		return open == 0, err
	})
}
