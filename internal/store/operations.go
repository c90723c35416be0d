package store

import (
	"cmp"
	"context"
	"errors"

	"github.com/google/uuid"

	"muster/internal/platform/fault"
	"muster/internal/run"
)

var selectOperations = selectFrom("operations", run.Operation{})

// BeginOperation locks a node for a workflow. The caller has locked the node's row.
func (s *Store) BeginOperation(ctx context.Context, nodeUUID, workflow, argument string) (run.Operation, error) {
	op := run.Operation{ID: uuid.NewString(), NodeUUID: nodeUUID, Workflow: workflow, Argument: argument}
	if err := s.CheckIdle(ctx, nodeUUID); err != nil {
		return op, err
	}
	if err := s.insertOrRace(ctx, "operations", op); err != nil {
		return op, err
	}
	return op, s.noteOn(ctx, nodeUUID, cmp.Or(argument, "a check of the BMC")+" requested")
}

// CheckIdle returns fault.Locked while the node has an operation.
func (s *Store) CheckIdle(ctx context.Context, nodeUUID string) error {
	op, err := s.OperationOn(ctx, nodeUUID)
	if errors.Is(err, fault.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return fault.Locked.Errorf("node %s is locked by a %s operation; try again when it has ended", nodeUUID, op.Workflow)
}

// HasOperation reports whether the node has an operation under way.
func (s *Store) HasOperation(ctx context.Context, nodeUUID string) (has bool, err error) {
	err = s.get(ctx, &has, "SELECT COUNT(*) > 0 FROM operations WHERE node_uuid = ?", nodeUUID)
	return has, err
}

// SetOperationArgument records what is left of an operation to do.
func (s *Store) SetOperationArgument(ctx context.Context, id, argument string) error {
	return s.do(ctx, "UPDATE operations SET argument = ? WHERE id = ?", argument, id)
}

// OperationOn returns the node's operation.
func (s *Store) OperationOn(ctx context.Context, nodeUUID string) (op run.Operation, err error) {
	err = s.get(ctx, &op, selectOperations+" WHERE node_uuid = ?", nodeUUID)
	return op, missing(err, "node %s has no operation under way", nodeUUID)
}

// Operations returns those under way.
func (s *Store) Operations(ctx context.Context) (ops []run.Operation, err error) {
	err = s.list(ctx, &ops, selectOperations)
	return ops, err
}

// MarkOperationDelivered records that Temporal has the operation's workflow.
func (s *Store) MarkOperationDelivered(ctx context.Context, id string) error {
	return s.do(ctx, "UPDATE operations SET delivered = TRUE WHERE id = ?", id)
}

// EndOperation unlocks the node. It reports false if the operation had already ended.
func (s *Store) EndOperation(ctx context.Context, id string) (bool, error) {
	ended, err := s.exec(ctx, "DELETE FROM operations WHERE id = ?", id)
	return ended == 1, err
}
