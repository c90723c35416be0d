package inspection

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"muster/internal/platform/fault"
	"muster/internal/run"
)

// Abort ends a run that is starting or waiting. For any other run it changes nothing.
// It does not wait, as Ironic holds the node's lock until we answer.
func (s *Service) Abort(ctx context.Context, ident string) (run.Run, error) {
	latest, err := s.committedStatus(ctx, ident)
	if err != nil {
		return latest, err
	}
	if latest.Decided() {
		return latest, nil
	}
	latest, err = s.Store.Decide(ctx, latest.ID, run.Aborted, run.AbortedText)
	if err != nil {
		return latest, err
	}
	if latest.Outcome == run.Superseded {
		return s.Abort(ctx, latest.NodeUUID) // A newer run began since we looked, and is the one to abort.
	}
	s.Outbox.SendRun(latest.ID)
	return latest, nil
}

// WhyNotAborted says why an abort had no effect on the run that Abort returned. It is "" if the run is being aborted.
func WhyNotAborted(r run.Run) string {
	switch {
	case !r.Open():
		return fmt.Sprintf("the inspection has already ended, in state %s", r.State)
	case r.Outcome == run.Aborted:
		return ""
	case r.Outcome == run.Reported:
		return "the report has arrived and is being processed; only an inspection that is starting or waiting can be aborted"
	}
	return "the inspection is already ending: " + r.Error
}

// AbortAndSettle aborts a node's run, if it has one, and waits up to limit until the
// machine is off and the run has ended. It reports whether that happened in time.
func (s *Service) AbortAndSettle(ctx context.Context, nodeUUID string, limit time.Duration) (bool, error) {
	_, err := s.Abort(ctx, nodeUUID)
	if err != nil && !errors.Is(err, fault.NotFound) {
		return false, err
	}
	return poll(ctx, limit, func() (bool, error) {
		open, err := s.Store.CountOpenRuns(ctx, nodeUUID, math.MaxInt64)
		return open == 0, err
	})
}
