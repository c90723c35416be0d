package store

import (
	"context"
	"time"

	"muster/internal/run"
)

// Power-ons are spaced in two steps. A run first takes a turn and sleeps until it, so
// that hundreds do not contend. It then claims the slot, which is what keeps the gap.

// TakeTurn returns when the caller should try for the slot.
func (s *Store) TakeTurn(ctx context.Context, gap time.Duration) (turn run.Time, err error) {
	err = s.Atomically(ctx, func(tx *Store) error {
		var last run.Time
		if err := tx.get(ctx, &last, "SELECT last_turn FROM power_on_slot"+tx.forUpdate()); err != nil {
			return err
		}
		// Turns taken by runs that have since been aborted must not hold others up for long.
		var queued int
		if err := tx.get(ctx, &queued, "SELECT COUNT(*) FROM runs WHERE finished_at = 0 AND state = ?", run.Starting); err != nil {
			return err
		}
		now := run.Now()
		turn = max(now, min(last.Add(gap), now.Add(time.Duration(queued)*gap)))
		return tx.do(ctx, "UPDATE power_on_slot SET last_turn = ?", turn)
	})
	return turn, err
}

// ClaimSlot claims the right to power on now, and returns 0. If the last power-on was
// less than gap ago, it returns how long to wait.
func (s *Store) ClaimSlot(ctx context.Context, gap time.Duration) (wait time.Duration, err error) {
	err = s.Atomically(ctx, func(tx *Store) error {
		var last run.Time
		if err := tx.get(ctx, &last, "SELECT last_power_on FROM power_on_slot"+tx.forUpdate()); err != nil {
			return err
		}
		now := run.Now()
		if wait = max(0, last.Add(gap).Sub(now)); wait > 0 {
			return nil
		}
		return tx.do(ctx, "UPDATE power_on_slot SET last_power_on = ?", now)
	})
	return wait, err
}

// RenewSlot counts the gap from now.
func (s *Store) RenewSlot(ctx context.Context) error {
	now := run.Now()
	return s.do(ctx, "UPDATE power_on_slot SET last_power_on = ? WHERE last_power_on < ?", now, now)
}
