package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"muster/internal/node/audit"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

var selectSchedules = selectFrom("schedules", run.Schedule{})

// AddSchedule stores a new schedule, in place of any deleted one of its name.
func (s *Store) AddSchedule(ctx context.Context, schedule run.Schedule) error {
	return s.Atomically(ctx, func(tx *Store) error {
		when := cmp.Or(schedule.Cron, fmt.Sprintf("every %ds", schedule.Seconds))
		tx.notes.add("schedule %s added (%s), for %s", schedule.Name, when, audit.Text(schedule.Request))
		var old run.Schedule
		err := tx.get(ctx, &old, selectSchedules+" WHERE name = ?"+tx.forUpdate(), schedule.Name)
		schedule.Version = old.Version + 1
		switch {
		case errors.Is(err, fault.NotFound):
			return tx.insertOrRace(ctx, "schedules", schedule)
		case err != nil:
			return err
		case !old.Deleted:
			return fault.Conflict.Errorf("a schedule named %s already exists; delete it first", schedule.Name)
		}
		return tx.replace(ctx, "schedules", schedule)
	})
}

// Schedules returns them all by name, the deleted ones that Temporal still has included.
func (s *Store) Schedules(ctx context.Context) (schedules []run.Schedule, err error) {
	err = s.list(ctx, &schedules, selectSchedules+" ORDER BY name")
	return schedules, err
}

// Schedule finds a schedule, which may be a deleted one.
func (s *Store) Schedule(ctx context.Context, name string) (schedule run.Schedule, err error) {
	err = s.get(ctx, &schedule, selectSchedules+" WHERE name = ?", name)
	return schedule, missing(err, "schedule %.64s was not found", name)
}

// ChangeSchedule lets edit work on a schedule under its lock, and returns the result.
func (s *Store) ChangeSchedule(ctx context.Context, name string, edit func(tx *Store, schedule *run.Schedule) error) (schedule run.Schedule, err error) {
	err = s.Atomically(ctx, func(tx *Store) error {
		if err := tx.get(ctx, &schedule, selectSchedules+" WHERE name = ? AND NOT deleted"+tx.forUpdate(), name); err != nil {
			return missing(err, "schedule %.64s was not found", name)
		}
		before := schedule
		if err := edit(tx, &schedule); err != nil {
			return err
		}
		switch {
		case schedule.Deleted:
			tx.notes.add("schedule %s deleted", name)
		case schedule.Paused && !before.Paused:
			tx.notes.add("schedule %s paused", name)
		case before.Paused && !schedule.Paused:
			tx.notes.add("schedule %s resumed", name)
		}
		return tx.update(ctx, "schedules", before, schedule)
	})
	return schedule, err
}

// MarkScheduleDelivered records that Temporal has this version of a schedule.
func (s *Store) MarkScheduleDelivered(ctx context.Context, schedule run.Schedule) error {
	if schedule.Deleted {
		return s.do(ctx, "DELETE FROM schedules WHERE name = ? AND version = ?", schedule.Name, schedule.Version)
	}
	return s.do(ctx, "UPDATE schedules SET delivered = ? WHERE name = ? AND delivered < ?", schedule.Version, schedule.Name, schedule.Version)
}
