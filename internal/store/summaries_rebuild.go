package store

import (
	"context"
	"errors"
	"slices"

	"muster/internal/hardware/identifier"
	"muster/internal/hardware/inventory"
	"muster/internal/node/summary"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// summariesSchema is the first whose processes write summaries and identifiers.
const summariesSchema = 10

// rebuildSummaries brings those up to date, if earlier processes may have run.
// It locks one node at a time, so inspections go on meanwhile.
func (s *Store) rebuildSummaries(ctx context.Context) error {
	required, err := s.versionIn(ctx, requiredTable)
	if err != nil || required >= summariesSchema {
		return err
	}
	var uuids []string
	err = s.forMaintenance().list(ctx, &uuids, "SELECT uuid FROM nodes UNION SELECT node_uuid FROM runs WHERE latest UNION SELECT node_uuid FROM summaries")
	if err != nil {
		return err
	}
	quiet := *s
	quiet.subscribers = nil // Old runs are no news.
	for _, uuid := range uuids {
		if err := quiet.Atomically(ctx, func(tx *Store) error { return tx.rebuildSummary(ctx, uuid) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) rebuildSummary(ctx context.Context, uuid string) error {
	latest, err := s.LockLatestRun(ctx, uuid)
	if err != nil {
		return err
	}
	n, err := s.LockNode(ctx, uuid)
	isLocal := !errors.Is(err, fault.NotFound)
	if err != nil && isLocal {
		return err
	}
	if err := s.do(ctx, "DELETE FROM summaries WHERE node_uuid = ?", uuid); err != nil {
		return err
	}
	if isLocal {
		if err := s.summariseNode(ctx, n); err != nil {
			return err
		}
	}
	runs, err := s.RunsOf(ctx, uuid)
	if err != nil {
		return err
	}
	for _, r := range slices.Backward(runs) {
		if err := s.replayRun(ctx, r); err != nil {
			return err
		}
	}
	return s.summariseRun(ctx, latest)
}

// replayRun sums up a stored run. Its policies' warnings are not known apart from the hooks', so none counts.
func (s *Store) replayRun(ctx context.Context, r run.Run) error {
	var result Result
	switch {
	case r.FailsNode():
		result.Verdict = summary.Fail
	case r.Accepted:
		record, err := s.Health(ctx, r.NodeUUID)
		if err != nil {
			return err
		}
		result.Verdict = summary.Pass
		if record != nil {
			result.Verdict = record.Verdict()
		}
	}
	if r.Processed {
		body, err := s.ReportBody(ctx, r.ReportID)
		if err != nil && !errors.Is(err, fault.NotFound) {
			return err
		}
		// A report that is gone, or past a limit of this release, must not hold up the upgrade.
		result.Machine.HasGaps = true
		if report, err := inventory.Parse(body); err == nil {
			result.Machine = identifier.Of(report)
		}
	}
	return s.summariseResult(ctx, r, result)
}
