package store

import (
	"context"
	"time"

	"muster/internal/run"
)

// With inspection.power_on_delay set, power-ons are kept that gap apart. The "slot" is the
// right to power on now, and one row says when it was last claimed. So that hundreds of
// runs do not contend for it, each first takes a "turn", a time to sleep until.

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
		wait = max(0, last.Add(gap).Sub(now))
		if wait > 0 {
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
