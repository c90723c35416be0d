package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"muster/activities/call"
	"muster/internal/run"
)

// ChangeNetwork puts a node on a network or takes it off. An attach that fails or is
// cancelled takes its ports back before its end shows.
func ChangeNetwork(ctx workflow.Context, op run.Operation) error {
	failure := awaitNeutron(ctx, op)
	text := reason(failure)
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	if failure != nil {
		if err := call.UndoNetwork(ctx, op); err != nil {
			text += "; any port that is left will be removed when Neutron allows"
		}
	}
	if err := call.EndNetwork(ctx, op, text); err != nil {
		return err
	}
	if failure == nil || temporal.IsCanceledError(failure) {
		return failure
	}
	return temporal.NewNonRetryableApplicationError(text, string(run.Failed), nil)
}

// awaitNeutron asks Neutron after each event, and now and then without one, as events get
// lost. It asks once more when the time is up, so that our own downtime fails nothing.
func awaitNeutron(ctx workflow.Context, op run.Operation) error {
	events := workflow.GetSignalChannel(ctx, run.SignalNetworkEvent)
	hasEvent := func() bool { return events.Len() > 0 }
	var giveUp time.Time
	for {
		for events.ReceiveAsync(nil) { // One question to Neutron answers all the events so far.
		}
		progress, err := call.AdvanceNetwork(ctx, op)
		if err != nil {
			return err
		}
		if progress.Done {
			return nil
		}
		if giveUp.IsZero() {
			giveUp = workflow.Now(ctx).Add(progress.Timeout)
		}
		remaining := giveUp.Sub(workflow.Now(ctx))
		if remaining <= 0 {
			return fmt.Errorf("timed out after %s (neutron.timeout): %s", progress.Timeout, progress.Detail)
		}
		workflow.SetCurrentDetails(ctx, "Waiting for Neutron: "+run.Quote(progress.Detail))
		if _, err := await(ctx, "Wait for Neutron", min(remaining, progress.PollPeriod), hasEvent); err != nil {
			return err
		}
	}
}

func (in *inspection) attach(ctx workflow.Context) error {
	in.show(run.Starting, "Attaching to the inspection network.")
	err := in.changeNetwork(ctx, run.AddInspectionNetwork)
	return couldNot("attach the node to the inspection network", err)
}

func (in *inspection) detach() error {
	err := in.changeNetwork(in.ctx, run.RemoveInspectionNetwork)
	return couldNot("detach the node from the inspection network", err)
}

// changeNetwork runs ChangeNetwork as a child, which ends if this workflow is terminated.
func (in *inspection) changeNetwork(ctx workflow.Context, action string) error {
	op, err := call.BeginNetwork(in.ctx, in.req, action)
	if err != nil {
		return err
	}
	if op.ID == "" {
		return nil // There is nothing to change.
	}
	inherited := workflow.GetTypedSearchAttributes(ctx)
	label, _ := inherited.GetKeyword(nodeAttribute)
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:            op.WorkflowID(),
		WaitForCancellation:   true,
		StaticSummary:         op.Summary(cmp.Or(label, op.NodeUUID)),
		TypedSearchAttributes: childAttributes(inherited),
	})
	failure := workflow.ExecuteChildWorkflow(ctx, run.NetworkWorkflow, op).Get(in.ctx, nil)
	if failure == nil {
		return nil
	}
	// A child that was terminated, or never began, has not shown its end.
	return errors.Join(failure, call.EndNetwork(in.ctx, op, reason(failure)))
}

var nodeAttribute = temporal.NewSearchAttributeKeyKeyword(run.NodeAttribute)

// childAttributes let a child be found by its inspection's node, rack and batch.
func childAttributes(parent temporal.SearchAttributes) temporal.SearchAttributes {
	var values []temporal.SearchAttributeUpdate
	for _, name := range []string{run.NodeAttribute, run.RackAttribute, run.BatchAttribute} {
		key := temporal.NewSearchAttributeKeyKeyword(name)
		if value, ok := parent.GetKeyword(key); ok {
			values = append(values, key.ValueSet(value))
		}
	}
	return temporal.NewSearchAttributes(values...)
}
