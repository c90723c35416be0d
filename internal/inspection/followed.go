package inspection

import (
	"context"
	"errors"
	"fmt"
	"time"

	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/store"
)

// errFollowedBefore undoes the transaction of a worker that came second.
var errFollowedBefore = errors.New("the inspection is recorded already")

// RecordFollowed stores an inspection that Ironic ran by itself as a run, which is then processed like any other.
// It reports false if that inspection has a run already, and is fault.Conflict while the node has an open one.
func (s *Service) RecordFollowed(ctx context.Context, n node.Node, ending run.Ending) (recorded bool, err error) {
	wanted, err := s.runOn(ctx, n, ending.Kind(), run.Processing)
	if err != nil {
		return false, err
	}
	endedAt := ending.At.Time().Format(time.RFC3339)
	wanted.events = []run.Event{{Step: "start", Message: fmt.Sprintf("Ironic inspected the node by itself, and that ended at %s", endedAt)}}
	var report run.Report
	if ending.Outcome == run.Reported {
		// The time makes the digest differ from that of an earlier inspection which found the same.
		if _, report, err = readReport(ending.Report, n.UUID+endedAt); err != nil {
			return false, err
		}
	}
	_, err = s.addWithReport(ctx, wanted, func(tx *store.Store, r *run.Run) error {
		isNew, err := tx.NoteFollowed(ctx, n.UUID, ending.At)
		if err != nil {
			return err
		}
		if !isNew {
			return errFollowedBefore
		}
		if ending.Outcome != run.Reported {
			r.Decide(ending.Outcome, ending.Reason)
			return nil
		}
		r.SetFollowedReport(report, ending.At)
		return tx.AddReport(ctx, *r, report)
	})
	if errors.Is(err, errFollowedBefore) {
		return false, nil
	}
	return err == nil, err
}
