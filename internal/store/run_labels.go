package store

import (
	"context"

	"muster/internal/run"
)

// SetRunRack notes the rack that a new run's node is in, unless that is "".
func (s *Store) SetRunRack(ctx context.Context, runID, rack string) error {
	if rack == "" {
		return nil
	}
	return s.do(ctx, "INSERT INTO run_labels (run_id, rack) VALUES (?, ?) ON CONFLICT (run_id) DO UPDATE SET rack = excluded.rack", runID, rack)
}

// SetRunBatch notes the batch that started a run.
func (s *Store) SetRunBatch(ctx context.Context, runID, batchID string) error {
	return s.do(ctx, "INSERT INTO run_labels (run_id, batch_id) VALUES (?, ?) ON CONFLICT (run_id) DO UPDATE SET batch_id = excluded.batch_id", runID, batchID)
}

// RunLabels returns a run's rack and batch, either of which may be "".
func (s *Store) RunLabels(ctx context.Context, runID string) (run.Labels, error) {
	var rows []run.Labels
	err := s.list(ctx, &rows, "SELECT rack, batch_id FROM run_labels WHERE run_id = ?", runID)
	if len(rows) == 0 {
		return run.Labels{}, err
	}
	return rows[0], err
}
