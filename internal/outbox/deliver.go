package outbox

import (
	"cmp"
	"context"
	"errors"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"muster/internal/run"
)

func (o *Outbox) deliver(ctx context.Context, m message) error {
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	switch m.kind {
	case operationKind:
		return o.deliverOperation(ctx, m.key)
	case batchKind:
		return o.deliverBatch(ctx, m.key)
	case scheduleKind:
		return o.deliverSchedule(ctx, m.key)
	default:
		return o.deliverRun(ctx, m.key)
	}
}

func (o *Outbox) deliverRun(ctx context.Context, id string) error {
	r, err := o.store.Run(ctx, id)
	if err != nil {
		return err
	}
	if !r.Open() || !r.Undelivered() {
		return nil
	}
	if err := o.startOrSignal(ctx, r); err != nil {
		return err
	}
	return o.store.MarkDelivered(ctx, r)
}

func (o *Outbox) startOrSignal(ctx context.Context, r run.Run) error {
	if r.DeliveredVersion == 0 {
		started, err := o.startRun(ctx, r)
		if err != nil {
			return err
		}
		// A new workflow reads the row by itself, and a run that is as it began has nothing to signal.
		if started || !r.Decided() && r.Version == 1 {
			return nil
		}
	}
	signal := run.SignalAbort
	if r.Outcome == run.Reported || !r.Decided() {
		signal = run.SignalContinue
	}
	err := o.temporal.SignalWorkflow(ctx, r.WorkflowID(), "", signal, nil)
	if isNotFound(err) {
		_, err = o.replaceWorkflow(ctx, r.ID, statusGone)
	}
	return err
}

func (o *Outbox) startRun(ctx context.Context, r run.Run) (started bool, err error) {
	labels, err := o.store.RunLabels(ctx, r.ID)
	if err != nil {
		return false, err
	}
	options := client.StartWorkflowOptions{ID: r.WorkflowID(), StaticSummary: r.Summary()}
	return o.startWorkflow(ctx, run.InspectWorkflow, r.Request(), options, keywords{
		run.NodeAttribute:  r.Label(),
		run.StateAttribute: string(r.State),
		run.RackAttribute:  labels.Rack,
		run.BatchAttribute: labels.BatchID,
	})
}

func (o *Outbox) deliverOperation(ctx context.Context, nodeUUID string) error {
	op, err := o.store.OperationOn(ctx, nodeUUID)
	if err != nil {
		return err
	}
	if op.Delivered {
		return nil
	}
	return o.startOperation(ctx, op)
}

func (o *Outbox) startOperation(ctx context.Context, op run.Operation) error {
	rows, err := o.store.SummariesOf(ctx, []string{op.NodeUUID})
	if err != nil {
		return err
	}
	row := rows[op.NodeUUID]
	label := cmp.Or(row.Name, op.NodeUUID)
	options := client.StartWorkflowOptions{ID: op.WorkflowID(), StaticSummary: op.Summary(label)}
	wanted := keywords{run.NodeAttribute: label, run.RackAttribute: row.Extra.Rack()}
	if _, err := o.startWorkflow(ctx, op.Workflow, op, options, wanted); err != nil {
		return err
	}
	return o.store.MarkOperationDelivered(ctx, op.ID)
}

// TrySignal signals a workflow without waiting and without trying again, so it suits only a workflow that also polls.
func (o *Outbox) TrySignal(workflowID, signal string) {
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), deliveryTimeout)
		defer cancel()
		err := o.temporal.SignalWorkflow(ctx, workflowID, "", signal, nil)
		if err != nil && !isNotFound(err) {
			o.log.Warn("cannot wake a workflow; its next poll will", "workflow", workflowID, "error", err)
		}
	}()
}

func isNotFound(err error) bool {
	_, is := errors.AsType[*serviceerror.NotFound](err)
	return is
}
