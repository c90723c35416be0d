package activities

import (
	"context"
	"errors"

	"muster/internal/inspection/batch"
	"muster/internal/platform/fault"
)

// BatchProgress is where a batch stands.
type BatchProgress = batch.Progress

// Batches are the activities of batches and their schedules.
type Batches struct{ Service *batch.Service }

// Advance notes a batch's runs that have ended, and starts those that there is room for.
func (a *Batches) Advance(ctx context.Context, id string) (BatchProgress, error) {
	progress, err := a.Service.Advance(ctx, id)
	if errors.Is(err, fault.NotFound) {
		return BatchProgress{Ended: true}, nil // The database is older than the workflow.
	}
	return progress, err
}

// Abort aborts a batch, unless it has ended.
func (a *Batches) Abort(ctx context.Context, id string) error {
	_, err := a.Service.Abort(ctx, id)
	if errors.Is(err, fault.Conflict) || errors.Is(err, fault.NotFound) {
		return nil
	}
	return err
}

// StartScheduled starts the batch of a schedule that is due, and returns its ID. That is "" if it started none.
func (a *Batches) StartScheduled(ctx context.Context, name, due string) (string, error) {
	return a.Service.StartScheduled(ctx, name, due)
}
