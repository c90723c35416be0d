package store

import (
	"cmp"
	"context"
	"slices"

	"muster/internal/platform/secret"
	"muster/internal/run"
)

const maxEventText = 4096

// Record adds events to a run's timeline.
func (s *Store) Record(ctx context.Context, runID string, events ...run.Event) error {
	for batch := range slices.Chunk(events, 200) {
		var args []any
		for _, e := range batch {
			message := secret.MaskText(e.Message)
			args = append(args, runID, cmp.Or(e.At, run.Now()), cmp.Or(e.Level, run.Info), e.Step, message[:min(len(message), maxEventText)])
		}
		if err := s.doLater(ctx, "events", "INSERT INTO events (run_id, at, level, step, message) VALUES "+rowsOf(len(batch), 5), args...); err != nil {
			return err
		}
	}
	return nil
}

// Events returns a run's timeline, oldest first.
func (s *Store) Events(ctx context.Context, runID string) (events []run.Event, err error) {
	err = s.list(ctx, &events, "SELECT at, level, step, message FROM events WHERE run_id = ? ORDER BY at", runID)
	return events, err
}
