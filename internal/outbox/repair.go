package outbox

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.temporal.io/api/enums/v1"

	"muster/internal/run"
)

// Repair finds the work whose workflow has gone, because someone terminated it or Temporal
// lost it, and starts a new workflow to bring it to an end. It returns how many it found.
func (o *Outbox) Repair(ctx context.Context) (repaired int, err error) {
	if err := o.scan(ctx); err != nil {
		return 0, err
	}
	runs, runsErr := o.store.OpenRuns(ctx)
	operations, operationsErr := o.store.Operations(ctx)
	problems := []error{runsErr, operationsErr}
	count := func(wasRepaired bool, err error) {
		if wasRepaired {
			repaired++
		}
		problems = append(problems, err)
	}
	for _, r := range runs {
		count(o.repairRun(ctx, r))
	}
	for _, op := range operations {
		count(o.repairOperation(ctx, op))
	}
	return repaired, errors.Join(problems...)
}

func (o *Outbox) repairRun(ctx context.Context, r run.Run) (repaired bool, err error) {
	if r.DeliveredVersion == 0 {
		return false, nil // It has had no workflow yet, and the scan has queued it.
	}
	ending, err := o.workflowEnding(ctx, r.WorkflowID())
	if err != nil {
		return false, err
	}
	if ending == "" {
		return false, nil
	}
	return o.replaceWorkflow(ctx, r.ID, ending)
}

func (o *Outbox) repairOperation(ctx context.Context, op run.Operation) (repaired bool, err error) {
	if !op.Delivered {
		return false, nil
	}
	ending, err := o.workflowEnding(ctx, op.WorkflowID())
	if err != nil {
		return false, err
	}
	if ending == "" {
		return false, nil
	}
	// The new workflow does nothing if the operation has ended meanwhile.
	return true, o.startOperation(ctx, op)
}

const endingGone = "has gone"

// workflowEnding says in words how a workflow has ended, or "" while it runs.
func (o *Outbox) workflowEnding(ctx context.Context, workflowID string) (string, error) {
	described, err := o.temporal.DescribeWorkflowExecution(ctx, workflowID, "")
	if isNotFound(err) {
		return endingGone, nil
	}
	if err != nil {
		return "", err
	}
	status := described.GetWorkflowExecutionInfo().GetStatus()
	if status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return "", nil
	}
	return "ended as " + strings.ToLower(status.String()), nil
}

// replaceWorkflow fails a run that was still waiting, and starts a workflow that settles it.
// A run that has its report is processed after all.
func (o *Outbox) replaceWorkflow(ctx context.Context, runID, ending string) (started bool, err error) {
	reason := fmt.Sprintf("its Temporal workflow %s before the inspection did; start it again", ending)
	r, err := o.store.Decide(ctx, runID, run.Failed, reason)
	if err != nil {
		return false, err
	}
	if !r.Open() {
		return false, nil // The run and its workflow ended as they should, since we read the row.
	}
	o.log.Warn("settling a run whose workflow "+ending, "node", r.Label(), "run", r.ID)
	return o.startRun(ctx, r)
}
