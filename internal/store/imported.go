package store

import (
	"context"
	"errors"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// Imported is a finished run that ironic-inspector made.
type Imported struct {
	Run      run.Run
	Event    run.Event
	Report   *run.Report       // nil if no report was stored
	Result   *Result           // nil if no processed data was
	Document []byte            // the processed data
	Parsed   *inventory.Report // Report, from which the node's hardware is kept; nil leaves that as it is
}

// ImportRun makes a run its node's latest. It reports false, and changes nothing, if the
// run is there already. A node whose latest run is open or more recent is fault.Conflict.
func (s *Store) ImportRun(ctx context.Context, in Imported) (added bool, err error) {
	err = s.Atomically(ctx, func(tx *Store) error {
		added = false
		tx.subscribers = nil // An old run is no news.
		last, err := tx.LockLatestRun(ctx, in.Run.NodeUUID)
		if err != nil {
			return err
		}
		_, err = tx.Run(ctx, in.Run.ID)
		if !errors.Is(err, fault.NotFound) {
			return err // nil if it was imported before
		}
		if last.Exists() && (last.Open() || last.StartedAt >= in.Run.StartedAt) {
			return fault.Conflict.Errorf("Muster has a later inspection of node %s", in.Run.Label())
		}
		added = true
		return tx.addImported(ctx, in, last)
	})
	return added && err == nil, err
}

func (s *Store) addImported(ctx context.Context, in Imported, last run.Run) error {
	r := in.Run
	if in.Report != nil {
		r.SetReport(*in.Report)
		r.ReportedAt = r.FinishedAt
		if err := s.AddReport(ctx, r, *in.Report); err != nil {
			return err
		}
	}
	if r.Kind == run.Discovery {
		// The key keeps retention from removing the run that discovered the node. A node has one such run.
		known, err := s.DiscoveredAmong(ctx, []string{r.NodeUUID})
		if err != nil {
			return err
		}
		if len(known) == 0 {
			r.DiscoveryKey = "imported/" + r.NodeUUID
		}
	}
	r.CurrentData = r.Accepted
	if r.CurrentData {
		if err := s.clearCurrentData(ctx, r.NodeUUID); err != nil {
			return err
		}
	}
	if _, err := s.AddRun(ctx, r, last, nil); err != nil {
		return err
	}
	if in.Result == nil {
		return s.Record(ctx, r.ID, in.Event)
	}
	result := *in.Result
	if result.HooksPassed() && in.Parsed != nil {
		_, known, err := s.JudgedNode(ctx, r.NodeUUID)
		if err != nil {
			return err
		}
		result.Hardware = new(known.With(r, in.Parsed))
	}
	if _, err := s.SaveResult(ctx, r.ID, result, []run.Event{in.Event}); err != nil {
		return err
	}
	return s.do(ctx, "INSERT INTO imported_data (run_id, document) VALUES (?, ?)", r.ID, in.Document)
}

// ImportedData returns the processed data that a run was imported with. Any other run is fault.NotFound.
func (s *Store) ImportedData(ctx context.Context, runID string) (document []byte, err error) {
	err = s.get(ctx, &document, "SELECT document FROM imported_data WHERE run_id = ?", runID)
	return document, err
}
