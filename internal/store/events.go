package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"muster/internal/platform/secret"
)

// Level says how much an event matters.
type Level string

// The levels of event.
const (
	Info    Level = "info"
	Retry   Level = "retry"
	Warning Level = "warning"
	Error   Level = "error"
)

// Event is one line of a run's timeline.
type Event struct {
	At      Time   `db:"at"`    // now, if zero
	Level   Level  `db:"level"` // Info, if empty
	Step    string `db:"step"`
	Message string `db:"message"`
}

const maxEventText = 4096

// Record adds events to a run's timeline.
func (s *Store) Record(ctx context.Context, runID string, events ...Event) error {
	for batch := range slices.Chunk(events, 200) {
		var args []any
		for _, e := range batch {
			message := secret.MaskText(e.Message)
			args = append(args, runID, cmp.Or(e.At, Now()), cmp.Or(e.Level, Info), e.Step, message[:min(len(message), maxEventText)])
		}
		rows := strings.Join(slices.Repeat([]string{marks(5)}, len(batch)), ", ")
		if err := s.do(ctx, "INSERT INTO events VALUES "+rows, args...); err != nil {
			return err
		}
	}
	return nil
}

// Events returns a run's timeline, oldest first.
func (s *Store) Events(ctx context.Context, runID string) (events []Event, err error) {
	err = s.list(ctx, &events, "SELECT at, level, step, message FROM events WHERE run_id = ? ORDER BY at", runID)
	return events, err
}
