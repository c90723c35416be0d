package outbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/converter"

	"muster/internal/run"
)

// Repair finds the work whose workflow has gone, because someone terminated it or Temporal
// lost it, and starts a new workflow to bring it to an end. It also
// signals again a workflow that has not acted on its run's outcome. It returns how many it found.
func (o *Outbox) Repair(ctx context.Context) (repaired int, err error) {
	runs, runsErr := o.store.OpenRuns(ctx)
	operations, operationsErr := o.store.Operations(ctx)
	batches, batchesErr := o.store.OpenBatches(ctx)
	schedules, schedulesErr := o.store.Schedules(ctx)
	problems := []error{runsErr, operationsErr, batchesErr, schedulesErr, o.dropOldEvents(ctx)}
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
	for _, b := range batches {
		count(o.repairBatch(ctx, b))
	}
	for _, schedule := range schedules {
		count(o.repairSchedule(ctx, schedule))
	}
	return repaired, errors.Join(problems...)
}

func (o *Outbox) repairRun(ctx context.Context, r run.Run) (repaired bool, err error) {
	if r.DeliveredVersion == 0 {
		o.SendBoot(r.ID) // It has had no workflow yet. The scans leave it alone for as long as a burst lasts.
		return false, nil
	}
	workflow, err := o.describe(ctx, r.WorkflowID())
	if err != nil {
		return false, err
	}
	if !workflow.running() {
		return o.replaceWorkflow(ctx, r.ID, workflow.status)
	}
	// Temporal can lose a signal that it had acknowledged, as when its files roll back.
	stillWaits := workflow.state == run.Starting || workflow.state == run.Waiting
	if r.Decided() && !r.Undelivered() && stillWaits {
		return false, o.startOrSignal(ctx, r)
	}
	return false, nil
}

func (o *Outbox) repairOperation(ctx context.Context, op run.Operation) (repaired bool, err error) {
	if !op.Delivered {
		return false, nil
	}
	workflow, err := o.describe(ctx, op.WorkflowID())
	if err != nil {
		return false, err
	}
	if workflow.running() {
		return false, nil
	}
	// The new workflow does nothing if the operation has ended meanwhile.
	return true, o.startOperation(ctx, op)
}

// description is what Temporal says of a workflow.
type description struct {
	status enums.WorkflowExecutionStatus
	state  run.State // that an inspection's workflow shows
}

// statusGone is that of a workflow which Temporal does not know.
const statusGone = enums.WORKFLOW_EXECUTION_STATUS_UNSPECIFIED

func (d description) running() bool { return d.status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING }

func (o *Outbox) describe(ctx context.Context, workflowID string) (description, error) {
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	described, err := o.temporal.DescribeWorkflowExecution(ctx, workflowID, "")
	if isNotFound(err) {
		return description{status: statusGone}, nil
	}
	if err != nil {
		return description{}, err
	}
	info := described.GetWorkflowExecutionInfo()
	d := description{status: info.GetStatus()}
	if shown := info.GetSearchAttributes().GetIndexedFields()[run.StateAttribute]; shown != nil {
		err = converter.GetDefaultDataConverter().FromPayload(shown, &d.state)
	}
	return d, err
}

// replaceWorkflow gives an open run a new workflow, which goes on from the run's row. A run that
// was still waiting is first failed, if somebody ended its workflow or its time is long past.
func (o *Outbox) replaceWorkflow(ctx context.Context, runID string, status enums.WorkflowExecutionStatus) (started bool, err error) {
	r, err := o.store.Run(ctx, runID)
	if err != nil {
		return false, err
	}
	ending := "ended as " + strings.ToLower(status.String())
	if status == statusGone {
		ending = "has gone"
	}
	byAccident := status == statusGone || status == enums.WORKFLOW_EXECUTION_STATUS_FAILED
	if !byAccident || !mayResume(r) {
		reason := fmt.Sprintf("its Temporal workflow %s before the inspection did; start it again", ending)
		r, err = o.store.Decide(ctx, runID, run.Failed, reason)
		if err != nil {
			return false, err
		}
	}
	if !r.Open() {
		return false, nil // The run and its workflow ended as they should, since we read the row.
	}
	o.log.Warn("settling a run whose workflow "+ending, "node", r.Label(), "run", r.ID)
	started, err = o.startRun(ctx, r)
	if err != nil {
		return false, err
	}
	if !started || r.Decided() {
		return started, nil
	}
	resumed := run.Event{Level: run.Warning, Step: "repair", Message: "its Temporal workflow " + ending + "; a new one goes on from here"}
	return true, o.store.Record(ctx, r.ID, resumed)
}

// resumeLimit is how long after its start a run may still boot its machine under a new workflow.
// An older one may be from a restored backup, and its machine in service by now.
const resumeLimit = 15 * time.Minute

func mayResume(r run.Run) bool {
	if r.State == run.Waiting {
		return run.Now() < r.Deadline
	}
	return run.Now().Sub(r.StartedAt) < resumeLimit
}
