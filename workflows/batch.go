package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"muster/activities"
	"muster/activities/call"
	"muster/internal/run"
)

// How long a batch waits before it looks at its runs again. The pause doubles while nothing happens.
const (
	shortestBatchPause = 250 * time.Millisecond
	longestBatchPause  = 4 * time.Second
	// idleBatchPause is for a paused batch without runs, which a signal wakes.
	idleBatchPause = 10 * time.Minute
)

// roundsPerExecution keeps a history under 1,000 events, as a round adds at most 16.
const roundsPerExecution = 60

// Batch inspects a batch's members at its pace. They are rows, so the workflow holds nothing but the batch's ID.
//
//	running ◄──resume, pause──► paused
//	running, paused ──no member is left──► finished
//	running, paused ──abort──► aborted
//
// Cancelling the workflow is an abort.
func Batch(ctx workflow.Context, id string) error {
	cancellable := ctx
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	signals := workflow.GetSignalChannel(ctx, run.SignalContinue)
	aborted := false
	mustAbort := func() bool { return cancellable.Err() != nil && !aborted }
	pause := shortestBatchPause
	for round := 0; round < roundsPerExecution || mustAbort(); round++ {
		if mustAbort() {
			if err := call.AbortBatch(ctx, id); err != nil {
				return err
			}
			aborted = true
		}
		for signals.ReceiveAsync(nil) {
			// The row that is read next has what they signalled.
		}
		progress, err := call.AdvanceBatch(ctx, id)
		if err == nil && progress.Ended {
			return nil
		}
		showBatch(ctx, progress, err)
		pause = nextBatchPause(pause, progress)
		if _, err := await(ctx, "Wait for inspections to end, or for the operator", pause, func() bool { return signals.Len() > 0 || mustAbort() }); err != nil {
			return err
		}
	}
	return workflow.NewContinueAsNewError(ctx, run.BatchWorkflow, id)
}

func nextBatchPause(last time.Duration, progress activities.BatchProgress) time.Duration {
	switch {
	case progress.Changed:
		return shortestBatchPause
	case progress.State == run.BatchPaused && progress.Counts.Running == 0:
		return idleBatchPause
	}
	return min(2*last, longestBatchPause)
}

// showBatch tells the Temporal UI how far the batch is. Our own trouble ends no batch: it tries again.
func showBatch(ctx workflow.Context, progress activities.BatchProgress, err error) {
	if err != nil {
		workflow.SetCurrentDetails(ctx, "The batch cannot go on for now: "+run.Quote(err.Error()))
		return
	}
	c := progress.Counts
	workflow.SetCurrentDetails(ctx, fmt.Sprintf("The batch is %s: %d pending, %d running, %d finished, %d failed, %d skipped.",
		progress.State, c.Pending, c.Running, c.Finished, c.Failed, c.Skipped))
}

// ScheduledBatch is what an operator's Schedule starts. It returns the ID of the batch, which has a workflow of its own.
func ScheduledBatch(ctx workflow.Context, name string) (batchID string, err error) {
	// Temporal puts the time that was due in the workflow's ID.
	return call.StartScheduled(ctx, name, workflow.GetInfo(ctx).WorkflowExecution.ID)
}
