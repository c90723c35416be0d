// Package batch inspects a selection of nodes at a set pace, now or by a schedule. A batch's members
// are rows, and each is started in the transaction that adds its run. So no crash starts one twice.
package batch

import (
	"context"
	"log/slog"

	"muster/internal/inspection"
	"muster/internal/node"
	"muster/internal/node/selection"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// Store holds the batches and schedules.
type Store interface {
	AddBatch(ctx context.Context, b run.Batch, members []run.Member) error
	Batch(ctx context.Context, id string) (run.Batch, error)
	Batches(ctx context.Context, limit int) ([]run.Batch, error)
	OpenBatches(ctx context.Context) ([]run.Batch, error)
	ChangeBatch(ctx context.Context, id string, edit func(tx *store.Store, b *run.Batch) error) (run.Batch, error)
	Members(ctx context.Context, batchID string, page store.MemberPage) ([]run.Member, error)
	CountMembers(ctx context.Context, batchID string) (run.Counts, error)
	MeanMemberTime(ctx context.Context, batchID string) (float64, error)
	LongestRackQueue(ctx context.Context, batchID string) (int, error)
	Decide(ctx context.Context, runID string, outcome run.Outcome, reason string) (run.Run, error)

	AddSchedule(ctx context.Context, schedule run.Schedule) error
	Schedule(ctx context.Context, name string) (run.Schedule, error)
	Schedules(ctx context.Context) ([]run.Schedule, error)
	ChangeSchedule(ctx context.Context, name string, edit func(tx *store.Store, schedule *run.Schedule) error) (run.Schedule, error)
}

// Selector finds nodes.
type Selector interface {
	SelectNodes(ctx context.Context, request selection.Request) ([]node.Node, error)
	Nodes(ctx context.Context, uuids []string) ([]node.Node, error)
}

// Starter starts inspections.
type Starter interface {
	StartOn(ctx context.Context, n node.Node, req inspection.Start) (run.Run, error)
	StartOutOfBandOn(ctx context.Context, n node.Node, claim inspection.Claim) (run.Run, error)
}

// Outbox passes committed changes on to Temporal.
type Outbox interface {
	SendRun(runID string)
	SendBatch(batchID string)
	SendSchedule(name string)
}

// Service starts, steers and advances batches.
type Service struct {
	Store    Store
	Selector Selector
	Registry interface {
		Node(ctx context.Context, ident string) (node.Node, error)
	}
	Starter Starter
	Outbox  Outbox
	Log     *slog.Logger
}

// Pause stops a batch from starting more runs. Those under way go on.
func (s *Service) Pause(ctx context.Context, id string) (Status, error) {
	return s.steer(ctx, id, run.BatchPaused, func(_ *store.Store, b *run.Batch) error {
		b.Pause("")
		return nil
	})
}

// Resume lets a paused batch go on.
func (s *Service) Resume(ctx context.Context, id string) (Status, error) {
	return s.steer(ctx, id, run.BatchRunning, func(tx *store.Store, b *run.Batch) error {
		counts, err := tx.CountMembers(ctx, id)
		b.Resume(counts)
		return err
	})
}

// Abort skips the members that have not started. The batch's workflow then aborts the runs under way.
func (s *Service) Abort(ctx context.Context, id string) (Status, error) {
	return s.steer(ctx, id, run.BatchAborted, func(tx *store.Store, b *run.Batch) error {
		if !b.Abort() {
			return nil
		}
		return tx.SkipPending(ctx, id, "the batch was aborted")
	})
}

// steer makes a transition. Asking for the state that the batch is in already is no error.
func (s *Service) steer(ctx context.Context, id string, wanted run.BatchState, transition func(*store.Store, *run.Batch) error) (Status, error) {
	b, err := s.Store.ChangeBatch(ctx, id, func(tx *store.Store, b *run.Batch) error {
		if err := transition(tx, b); err != nil {
			return err
		}
		if b.State != wanted {
			return fault.Conflict.Errorf("batch %s is %s", id, b.State)
		}
		return nil
	})
	if err != nil {
		return Status{}, err
	}
	s.Outbox.SendBatch(id)
	return s.statusOf(ctx, b)
}
