package activities

import (
	"context"

	"muster/internal/config"
	"muster/internal/run"
)

// Upkeep are the activities that Schedules run.
type Upkeep struct {
	Store interface {
		Prune(ctx context.Context, before run.Time, keep int) (int, error)
	}
	Outbox interface {
		Repair(ctx context.Context) (int, error)
	}
	Retention config.Retention
}

// Repair delivers what was committed but not passed on, and settles runs whose workflow has gone.
func (a *Upkeep) Repair(ctx context.Context) (repaired int, err error) {
	return a.Outbox.Repair(ctx)
}

// Prune removes the runs that retention no longer keeps.
func (a *Upkeep) Prune(ctx context.Context) (removed int, err error) {
	var before run.Time
	if a.Retention.MaxAge > 0 {
		before = run.Now().Add(-a.Retention.MaxAge)
	}
	return a.Store.Prune(ctx, before, a.Retention.RunsPerNode)
}
