package inspection

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"muster/internal/store"
)

func (c *Courier) deliver(ctx context.Context, p parcel) error {
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	if p.runID == "" {
		op, err := c.store.OperationOn(ctx, p.operationOn)
		if err != nil || op.Delivered {
			return err
		}
		return c.startOperation(ctx, op)
	}
	run, err := c.store.Run(ctx, p.runID)
	if err != nil || !run.Open() || run.Delivered == run.News {
		return err
	}
	if err := c.tell(ctx, run); err != nil {
		return err
	}
	return c.store.MarkDelivered(ctx, run)
}

// tell starts a run's workflow or wakes it. A new workflow reads the row, and needs no signal.
func (c *Courier) tell(ctx context.Context, run store.Run) error {
	if run.Delivered == 0 {
		if started, err := c.startRun(ctx, run); started || err != nil || run.Outcome == store.Undecided {
			return err
		}
	}
	signal := SignalAbort
	if run.Outcome == store.Reported {
		signal = SignalContinue
	}
	err := c.temporal.SignalWorkflow(ctx, WorkflowID(run), "", signal, nil)
	if isNotFound(err) {
		_, err = c.revive(ctx, run.ID, "has gone")
	}
	return err
}

func (c *Courier) startRun(ctx context.Context, run store.Run) (bool, error) {
	return c.start(ctx, Workflow, Request{Run: run.ID, Node: run.NodeUUID}, client.StartWorkflowOptions{
		ID:                    WorkflowID(run),
		StaticSummary:         fmt.Sprintf("%s of %s", run.Kind, run.Label()),
		TypedSearchAttributes: temporal.NewSearchAttributes(NodeAttribute.ValueSet(run.Label()), StateAttribute.ValueSet(string(run.State))),
	})
}

func (c *Courier) startOperation(ctx context.Context, op store.Operation) error {
	if _, err := c.start(ctx, op.Workflow, op, client.StartWorkflowOptions{ID: OperationID(op)}); err != nil {
		return err
	}
	return c.store.MarkOperationDelivered(ctx, op.ID)
}

// Nudge signals a workflow without waiting and without trying again, so it suits only a workflow that also polls.
func (c *Courier) Nudge(workflowID, signal string) {
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), deliveryTimeout)
		defer cancel()
		if err := c.temporal.SignalWorkflow(ctx, workflowID, "", signal, nil); err != nil && !isNotFound(err) {
			c.log.Warn("cannot wake a workflow; its next poll will", "workflow", workflowID, "error", err)
		}
	}()
}

// start reports false if the workflow is running already.
func (c *Courier) start(ctx context.Context, workflow string, input any, options client.StartWorkflowOptions) (bool, error) {
	options.TaskQueue, options.EnableEagerStart, options.WorkflowExecutionErrorWhenAlreadyStarted = TaskQueue, true, true
	_, err := c.temporal.ExecuteWorkflow(ctx, options, workflow, input)
	if temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		return false, nil
	}
	return err == nil, err
}

// Repair finds the work whose workflow has gone, because someone terminated it or Temporal
// lost it, and starts a new workflow to bring it to an end. It returns how many it found.
func (c *Courier) Repair(ctx context.Context) (repaired int, err error) {
	if err := c.sweep(ctx); err != nil {
		return 0, err
	}
	runs, runsErr := c.store.OpenRuns(ctx)
	operations, operationsErr := c.store.Operations(ctx)
	problems := []error{runsErr, operationsErr}
	for _, run := range runs {
		if run.Delivered == 0 {
			continue
		}
		fate, err := c.fate(ctx, WorkflowID(run))
		if fate != "" {
			var revived bool
			if revived, err = c.revive(ctx, run.ID, fate); revived {
				repaired++
			}
		}
		problems = append(problems, err)
	}
	for _, op := range operations {
		fate, err := c.fate(ctx, OperationID(op))
		if fate != "" && op.Delivered {
			err = c.startOperation(ctx, op) // its workflow does nothing if it has ended meanwhile
			repaired++
		}
		problems = append(problems, err)
	}
	return repaired, errors.Join(problems...)
}

// fate says what became of a workflow, or "" while it runs.
func (c *Courier) fate(ctx context.Context, workflowID string) (string, error) {
	described, err := c.temporal.DescribeWorkflowExecution(ctx, workflowID, "")
	if isNotFound(err) {
		return "has gone", nil
	}
	status := described.GetWorkflowExecutionInfo().GetStatus()
	if err != nil || status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return "", err
	}
	return "ended as " + strings.ToLower(status.String()), nil
}

// revive fails a run that was still waiting, and starts a workflow that settles it.
// A run that has its report is processed after all.
func (c *Courier) revive(ctx context.Context, runID, fate string) (bool, error) {
	run, err := c.store.Decide(ctx, runID, store.Failed, fmt.Sprintf("its Temporal workflow %s before the inspection did; start it again", fate))
	if err != nil || !run.Open() {
		return false, err
	}
	c.log.Warn("settling a run whose workflow "+fate, "node", run.Label(), "run", run.ID)
	return c.startRun(ctx, run)
}

func isNotFound(err error) bool {
	var notFound *serviceerror.NotFound
	return errors.As(err, &notFound)
}
