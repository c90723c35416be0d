package activities

import (
	"context"
	"errors"
	"time"

	"muster/internal/config"
	"muster/internal/run"
)

// Upkeep are the activities that Schedules run.
type Upkeep struct {
	Store interface {
		Prune(ctx context.Context, before run.Time, keep int) (int, error)
		PruneBatches(ctx context.Context, before run.Time) (int, error)
		PruneAudit(ctx context.Context, before run.Time) (int, error)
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

// Prune removes the runs, batches and audit entries that retention no longer keeps.
func (a *Upkeep) Prune(ctx context.Context) (removed int, err error) {
	runs, runsErr := a.Store.Prune(ctx, ago(a.Retention.MaxAge), a.Retention.RunsPerNode)
	batches, batchesErr := a.Store.PruneBatches(ctx, ago(a.Retention.BatchAge))
	entries, auditErr := a.Store.PruneAudit(ctx, ago(a.Retention.AuditAge))
	return runs + batches + entries, errors.Join(runsErr, batchesErr, auditErr)
}

// ago returns the time before which things are too old. An age of 0 keeps them all.
func ago(age time.Duration) run.Time {
	if age == 0 {
		return 0
	}
	return run.Now().Add(-age)
}
