package store

import (
	"context"
	"errors"
	"slices"

	"muster/internal/hardware/identifier"
	"muster/internal/hardware/inventory"
	"muster/internal/node/finding"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

// summariesSchema is the first whose processes write summaries, identifiers and findings.
const summariesSchema = 14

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

// replayRun sums up a stored run.
func (s *Store) replayRun(ctx context.Context, r run.Run) error {
	stored, err := s.failureOf(ctx, r.ID)
	if err == nil {
		err = s.replayResult(ctx, r, stored)
	}
	if err != nil && !errors.Is(err, fault.NotFound) {
		return err
	}
	if !r.FailsNode() {
		return nil
	}
	r.Latest = true // as it was then
	return s.summariseRun(ctx, r)
}

// failureOf returns why the hooks or policies failed a run, or "". A run without a result is fault.NotFound.
func (s *Store) failureOf(ctx context.Context, runID string) (failure string, err error) {
	err = s.get(ctx, &failure, "SELECT failure FROM results WHERE run_id = ?", runID)
	return failure, err
}

// replayResult leaves expectations to be judged later. Of the policies it knows only the failures, and a reapply adds their warnings.
func (s *Store) replayResult(ctx context.Context, r run.Run, failure string) error {
	result := Result{Failure: failure}
	if !r.Processed {
		return s.summariseResult(ctx, r, result)
	}
	result.PluginData = jsondoc.Object{}
	result.Findings = finding.Groups{finding.Policies(r.Source()): {}}
	if failure != "" {
		result.Findings[finding.Policies(r.Source())] = finding.Group{Findings: []finding.Finding{finding.OfPolicy("a policy", finding.Fail, failure)}}
	}
	record, err := s.Health(ctx, r.NodeUUID)
	if err != nil {
		return err
	}
	if record != nil {
		result.Findings[finding.HealthChecks] = finding.Group{Findings: record.Findings}
	}
	body, err := s.ReportBody(ctx, r.ReportID)
	if err != nil && !errors.Is(err, fault.NotFound) {
		return err
	}
	// A report that is gone, or past a limit of this release, must not hold up the upgrade.
	result.Machine.HasGaps = true
	if report, err := inventory.Parse(body); err == nil {
		result.Machine = identifier.Of(report)
		_, known, err := s.JudgedNode(ctx, r.NodeUUID)
		if err != nil {
			return err
		}
		result.Hardware = new(known.With(r, report))
	}
	return s.summariseResult(ctx, r, result)
}
