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

	"muster/internal/run"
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
	r, err := c.store.Run(ctx, p.runID)
	if err != nil || !r.Open() || r.Delivered == r.News {
		return err
	}
	if err := c.tell(ctx, r); err != nil {
		return err
	}
	return c.store.MarkDelivered(ctx, r)
}

// tell starts a run's workflow or wakes it. A new workflow reads the row, and needs no signal.
func (c *Courier) tell(ctx context.Context, r run.Run) error {
	if r.Delivered == 0 {
		if started, err := c.startRun(ctx, r); started || err != nil || r.Outcome == run.Undecided {
			return err
		}
	}
	signal := run.SignalAbort
	if r.Outcome == run.Reported {
		signal = run.SignalContinue
	}
	err := c.temporal.SignalWorkflow(ctx, run.WorkflowID(r), "", signal, nil)
	if isNotFound(err) {
		_, err = c.revive(ctx, r.ID, "has gone")
	}
	return err
}

func (c *Courier) startRun(ctx context.Context, r run.Run) (bool, error) {
	return c.start(ctx, run.InspectWorkflow, run.Request{Run: r.ID, Node: r.NodeUUID}, client.StartWorkflowOptions{
		ID:                    run.WorkflowID(r),
		StaticSummary:         fmt.Sprintf("%s of %s", r.Kind, r.Label()),
		TypedSearchAttributes: temporal.NewSearchAttributes(run.NodeAttribute.ValueSet(r.Label()), run.StateAttribute.ValueSet(string(r.State))),
	})
}

func (c *Courier) startOperation(ctx context.Context, op run.Operation) error {
	if _, err := c.start(ctx, op.Workflow, op, client.StartWorkflowOptions{ID: run.OperationID(op)}); err != nil {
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
	options.TaskQueue, options.EnableEagerStart, options.WorkflowExecutionErrorWhenAlreadyStarted = run.TaskQueue, true, true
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
	for _, r := range runs {
		if r.Delivered == 0 {
			continue
		}
		fate, err := c.fate(ctx, run.WorkflowID(r))
		if fate != "" {
			var revived bool
			if revived, err = c.revive(ctx, r.ID, fate); revived {
				repaired++
			}
		}
		problems = append(problems, err)
	}
	for _, op := range operations {
		fate, err := c.fate(ctx, run.OperationID(op))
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
	r, err := c.store.Decide(ctx, runID, run.Failed, fmt.Sprintf("its Temporal workflow %s before the inspection did; start it again", fate))
	if err != nil || !r.Open() {
		return false, err
	}
	c.log.Warn("settling a run whose workflow "+fate, "node", r.Label(), "run", r.ID)
	return c.startRun(ctx, r)
}

func isNotFound(err error) bool {
	var notFound *serviceerror.NotFound
	return errors.As(err, &notFound)
}
