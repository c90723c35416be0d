package workflows

import (
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"muster/activities"
	"muster/internal/network"
	"muster/internal/run"
)

// ChangeNetwork carries out any of network.Actions. An attach that fails or is cancelled
// takes its ports back before its end shows.
func ChangeNetwork(ctx workflow.Context, op run.Operation) error {
	failure := awaitNeutron(ctx, op)
	text := reason(failure)
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	if failure != nil {
		if err := regular(ctx, neutronOptions, activities.UndoNetwork, op).Get(ctx, nil); err != nil {
			text += "; any port that is left will be removed when Neutron allows"
		}
	}
	if err := local(ctx, activities.EndNetwork, op, text).Get(ctx, nil); err != nil {
		return err
	}
	if failure == nil || temporal.IsCanceledError(failure) {
		return failure
	}
	return temporal.NewNonRetryableApplicationError(text, string(run.Failed), nil)
}

// awaitNeutron looks at Neutron after each event, and now and then without one, as events get
// lost. It looks once more when the time is up, so that our own downtime fails nothing.
func awaitNeutron(ctx workflow.Context, op run.Operation) error {
	events := workflow.GetSignalChannel(ctx, network.SignalEvent)
	var giveUp time.Time
	for {
		for events.ReceiveAsync(nil) { // one look answers them all
		}
		var progress network.Progress
		if err := regular(ctx, neutronOptions, activities.AdvanceNetwork, op).Get(ctx, &progress); err != nil || progress.Done {
			return err
		}
		if giveUp.IsZero() {
			giveUp = workflow.Now(ctx).Add(progress.Timeout)
		}
		remaining := giveUp.Sub(workflow.Now(ctx))
		if remaining <= 0 {
			return fmt.Errorf("timed out after %s (neutron.timeout): %s", progress.Timeout, progress.Detail)
		}
		workflow.SetCurrentDetails(ctx, progress.Detail)
		if _, err := workflow.AwaitWithTimeout(ctx, min(remaining, progress.PollPeriod), func() bool { return events.Len() > 0 }); err != nil {
			return err
		}
	}
}

func (r *inspect) attach(ctx workflow.Context) error {
	r.show(run.Starting, "Attaching to the inspection network.")
	return failed("attach the node to the inspection network", r.changeNetwork(ctx, network.AddInspection))
}

func (r *inspect) detach() error {
	return failed("detach the node from the inspection network", r.changeNetwork(r.ctx, network.RemoveInspection))
}

// changeNetwork runs ChangeNetwork as a child, which ends if this workflow is terminated.
func (r *inspect) changeNetwork(ctx workflow.Context, action string) error {
	var op run.Operation
	if err := local(r.ctx, activities.BeginNetwork, r.req, action).Get(r.ctx, &op); err != nil || op.ID == "" {
		return err
	}
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{WorkflowID: run.OperationID(op), WaitForCancellation: true})
	failure := workflow.ExecuteChildWorkflow(ctx, network.Workflow, op).Get(r.ctx, nil)
	if failure == nil {
		return nil
	}
	// A child that was terminated, or never began, has not shown its end.
	return errors.Join(failure, local(r.ctx, activities.EndNetwork, op, reason(failure)).Get(r.ctx, nil))
}
