package store

import (
	"context"
	"encoding/json"
	"errors"
	"maps"

	"muster/internal/hardware/acceptance"
	"muster/internal/hardware/fleet"
	"muster/internal/hardware/health"
	"muster/internal/hardware/identifier"
	"muster/internal/node/finding"
	"muster/internal/node/plan"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

// Result is what processing made of a report. It is stored before it is applied, so that a retry replays it.
type Result struct {
	Revision   string // of the policies
	Failure    string // why the hooks or policies failed the node
	Plan       plan.Plan
	Effects    json.RawMessage // who owns what on the node, once the plan is applied
	Trace      json.RawMessage
	PluginData jsondoc.Object     // nil if the hooks failed
	Facts      fleet.Facts        // kept only for the node's newest processed run; see Servers
	Health     *health.Record     // likewise; nil if none was ever measured
	Machine    identifier.Machine // kept only in the node's summary and identifiers

	// The rest is kept only in the node's findings.
	Hardware *acceptance.Known // nil if the hooks failed
	Asked    string            // the digest of what that was judged against
	Findings finding.Groups
}

// RecordAfter returns what stands against the node once a run has this result.
func (r Result) RecordAfter(before finding.Record, of run.Run) finding.Record {
	groups := finding.DisprovedBy(of)
	maps.Copy(groups, r.Findings)
	if r.HooksPassed() {
		before.Inspected = true
	} else {
		groups[finding.Processing(of.Source())] = finding.Group{Findings: []finding.Finding{finding.OfHooks(r.Failure)}}
	}
	return before.With(groups)
}

// HooksPassed reports whether the report got as far as the policies. Only then is there a plan.
func (r Result) HooksPassed() bool { return r.PluginData != nil }

var selectResults = selectFrom("results", resultRow{})

type resultRow struct {
	RunID      string `db:"run_id"`
	Revision   string `db:"revision"`
	Failure    string `db:"failure"`
	Plan       string `db:"plan"`
	Effects    string `db:"effects"`
	Trace      string `db:"trace"`
	PluginData string `db:"plugin_data"`
}

// SaveResult stores a run's result with the events that led to it. It reports false,
// and stores nothing, if the run already has one.
func (s *Store) SaveResult(ctx context.Context, runID string, result Result, events []run.Event) (bool, error) {
	sealedPlan, planErr := s.seal(result.Plan)
	effects, effectsErr := s.seal(result.Effects)
	trace, traceErr := json.Marshal(result.Trace)
	pluginData, dataErr := json.Marshal(result.PluginData)
	if err := errors.Join(planErr, effectsErr, traceErr, dataErr); err != nil {
		return false, err
	}
	row := resultRow{
		RunID: runID, Revision: result.Revision, Failure: result.Failure,
		Plan: sealedPlan, Effects: effects, Trace: string(trace), PluginData: string(pluginData),
	}
	_, saved, err := s.changeRun(ctx, runID, func(tx *Store, r *run.Run) (bool, error) {
		added, err := tx.insert(ctx, "results", row)
		if err != nil {
			return false, err
		}
		if !added {
			return false, nil
		}
		r.Processed = result.HooksPassed()
		if r.Processed {
			if err := tx.saveFacts(ctx, *r, result.Facts); err != nil {
				return false, err
			}
		}
		if result.Health != nil {
			if err := tx.saveHealth(ctx, *r, *result.Health); err != nil {
				return false, err
			}
		}
		if r.Latest {
			if err := tx.summariseResult(ctx, *r, result); err != nil {
				return false, err
			}
		}
		return true, tx.Record(ctx, runID, events...)
	})
	return saved, err
}

// Result returns what SaveResult stored.
func (s *Store) Result(ctx context.Context, runID string) (Result, error) {
	var row resultRow
	if err := s.get(ctx, &row, selectResults+" WHERE run_id = ?", runID); err != nil {
		return Result{}, missing(err, "run %s has not been processed", runID)
	}
	result := Result{Revision: row.Revision, Failure: row.Failure, Trace: json.RawMessage(row.Trace)}
	err := errors.Join(s.unseal(row.Plan, &result.Plan), s.unseal(row.Effects, &result.Effects),
		jsondoc.Decode([]byte(row.PluginData), &result.PluginData))
	return result, err
}

// OwnedEffects returns the effects of a node's last applied run, then those of each later run
// that has a plan. Such a plan may have reached the registry just before its worker died.
func (s *Store) OwnedEffects(ctx context.Context, nodeUUID string) ([]json.RawMessage, error) {
	var sealed []string
	err := s.list(ctx, &sealed, `SELECT results.effects FROM runs JOIN results ON results.run_id = runs.id
		WHERE node_uuid = ? AND processed
		AND started_at >= (SELECT COALESCE(MAX(started_at), 0) FROM runs WHERE node_uuid = ? AND applied)
		ORDER BY started_at`, nodeUUID, nodeUUID)
	if err != nil {
		return nil, err
	}
	return convert(sealed, func(text string) (effects json.RawMessage, err error) {
		err = s.unseal(text, &effects)
		return effects, err
	})
}

// DropEffects records that a run owns nothing on its node, as the registry refused its plan.
func (s *Store) DropEffects(ctx context.Context, runID string) error {
	none, err := s.seal(nil)
	if err != nil {
		return err
	}
	return s.do(ctx, "UPDATE results SET effects = ? WHERE run_id = ?", none, runID)
}

// MarkApplied records that a run's plan has reached the registry.
func (s *Store) MarkApplied(ctx context.Context, runID string, accepted bool, events []run.Event) error {
	_, _, err := s.changeRun(ctx, runID, func(tx *Store, r *run.Run) (bool, error) {
		if !r.MarkApplied(accepted) {
			return false, nil
		}
		if r.CurrentData {
			if err := tx.clearCurrentData(ctx, r.NodeUUID); err != nil {
				return false, err
			}
		}
		return true, tx.Record(ctx, runID, events...)
	})
	return err
}

// clearCurrentData makes room for a new accepted run: only one of a node's runs may have its current data.
func (s *Store) clearCurrentData(ctx context.Context, nodeUUID string) error {
	return s.do(ctx, "UPDATE runs SET current_data = FALSE WHERE node_uuid = ? AND current_data", nodeUUID)
}

// CheckApplying locks a run's row for the transaction, and reports whether its plan
// is still to be applied. A late retry must not write over a later run.
func (s *Store) CheckApplying(ctx context.Context, runID string) (due bool, err error) {
	err = s.get(ctx, &due, "SELECT latest AND finished_at = 0 AND NOT applied FROM runs WHERE id = ?"+s.forUpdate(), runID)
	return due, err
}
