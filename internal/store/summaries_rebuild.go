package store

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"muster/internal/hardware/identifier"
	"muster/internal/hardware/inventory"
	"muster/internal/node/finding"
	"muster/internal/node/summary"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

const (
	// summariesSchema is the first whose processes write summaries, identifiers and findings.
	summariesSchema = 14
	// termsSchema is the first whose processes write all of the summaries' terms.
	termsSchema = 22
)

// Progress is told how many of some nodes are done. It is called by one goroutine at a time.
type Progress func(done, total int)

// rebuildSummaries writes what earlier processes have not, if any may have run.
// Each transaction locks one node, so inspections go on meanwhile.
func (s *Store) rebuildSummaries(ctx context.Context, progress Progress) error {
	required, err := s.versionIn(ctx, requiredTable)
	if err != nil || required >= termsSchema {
		return err
	}
	rebuild := (*Store).rebuildTerms
	if required < summariesSchema {
		rebuild = (*Store).rebuildSummary
	} else if !s.KeepsTerms() {
		return nil
	}
	var uuids []string
	err = s.forMaintenance().list(ctx, &uuids, "SELECT uuid FROM nodes UNION SELECT node_uuid FROM runs WHERE latest UNION SELECT node_uuid FROM summaries")
	if err != nil {
		return err
	}
	quiet := *s
	quiet.subscribers = nil // Old runs are no news.
	var counting sync.Mutex
	done := 0
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, uuid := range uuids {
		group.Go(func() error {
			if err := quiet.Atomically(groupCtx, func(tx *Store) error { return rebuild(tx, groupCtx, uuid) }); err != nil {
				return err
			}
			counting.Lock()
			defer counting.Unlock()
			done++
			progress(done, len(uuids))
			return nil
		})
	}
	return group.Wait()
}

func (s *Store) rebuildTerms(ctx context.Context, uuid string) error {
	var row summary.Row
	err := s.get(ctx, &row, selectSummaries+" WHERE node_uuid = ?"+s.forUpdate(), uuid)
	if errors.Is(err, fault.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return s.addTerms(ctx, uuid, s.termsOf(row))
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
	if err := s.dropSummary(ctx, uuid); err != nil {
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
