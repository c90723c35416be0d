package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"muster/activities"
	"muster/activities/call"
	"muster/internal/run"
)

// inspection is the state of one Inspect workflow. Its status is only a copy: the run's
// row in the database decides.
type inspection struct {
	req    run.Request
	steps  activities.Steps
	status activities.Status

	// ctx outlives a cancellation of the workflow, so that the run still settles.
	ctx workflow.Context
	// startCtx is cancelled once the run is decided, which stops a slow start.
	startCtx    workflow.Context
	cancelStart workflow.CancelFunc
	// cancelled says that somebody cancelled the workflow in Temporal.
	cancelled bool
}

func begin(ctx workflow.Context, req run.Request) (*inspection, error) {
	in := &inspection{req: req}
	in.ctx, _ = workflow.NewDisconnectedContext(ctx)
	in.startCtx, in.cancelStart = workflow.WithCancel(in.ctx)
	begun, err := call.Begin(in.ctx, req)
	if err != nil {
		return nil, err
	}
	in.status = begun.Status
	in.steps = begun.Steps
	cancellation := ctx.Done()
	workflow.Go(in.ctx, func(ctx workflow.Context) { in.handleSignals(ctx, cancellation) })
	return in, nil
}

// signalRetryPause follows an outage of the database that outlasted a local activity's own retries.
const signalRetryPause = 10 * time.Second

// handleSignals reads the run's row whenever a signal comes. Cancelling the workflow, or
// sending it the abort signal by hand, is an abort.
func (in *inspection) handleSignals(ctx workflow.Context, cancellation workflow.ReceiveChannel) {
	var abort bool
	selector := workflow.NewSelector(ctx)
	selector.AddReceive(workflow.GetSignalChannel(ctx, run.SignalContinue), func(signals workflow.ReceiveChannel, _ bool) {
		signals.Receive(ctx, nil)
		abort = false
	})
	selector.AddReceive(workflow.GetSignalChannel(ctx, run.SignalAbort), func(signals workflow.ReceiveChannel, _ bool) {
		signals.Receive(ctx, nil)
		abort = true
	})
	selector.AddReceive(cancellation, func(workflow.ReceiveChannel, bool) {
		abort = true
		in.cancelled = true
	})
	for {
		selector.Select(ctx)
		if in.cancelled && in.status.Decided() {
			return // The cancellation would be selected again and again.
		}
		// The signal will not come again, so keep trying until the row has been read.
		for !in.status.Decided() {
			if err := in.actOnSignal(ctx, abort); err == nil {
				break
			}
			_ = sleep(ctx, "Wait for the database to answer again", signalRetryPause) // ctx is never cancelled
		}
	}
}

func (in *inspection) actOnSignal(ctx workflow.Context, abort bool) error {
	if abort {
		return in.updateStatus(call.Decide(ctx, in.req, run.Aborted, run.AbortedText))
	}
	return in.updateStatus(call.Check(ctx, in.req))
}

// updateStatus takes the results of an activity that returns the run's status.
func (in *inspection) updateStatus(status activities.Status, err error) error {
	if err != nil {
		return err
	}
	in.setStatus(status)
	return nil
}

// setStatus never steps back, as activities can answer out of order.
func (in *inspection) setStatus(status activities.Status) {
	if in.status.Decided() {
		return
	}
	if !status.Decided() && status.State == run.Starting {
		return
	}
	in.status = status
	if status.Decided() {
		in.cancelStart()
	}
}

var stateAttribute = temporal.NewSearchAttributeKeyKeyword(run.StateAttribute)

// show tells the Temporal UI what the run is doing.
func (in *inspection) show(state run.State, details string) {
	workflow.SetCurrentDetails(in.ctx, details)
	shown, _ := workflow.GetTypedSearchAttributes(in.ctx).GetKeyword(stateAttribute)
	if shown == string(state) {
		return
	}
	if err := workflow.UpsertTypedSearchAttributes(in.ctx, stateAttribute.ValueSet(string(state))); err != nil {
		workflow.GetLogger(in.ctx).Warn("cannot show the state", "error", err)
	}
}

// warn puts a failed clean-up in the timeline, where it is seen even if another error ends the run.
func (in *inspection) warn(step string, failure error) {
	if failure == nil {
		return
	}
	if err := call.Warn(in.ctx, in.req, step, failure.Error()); err != nil {
		workflow.GetLogger(in.ctx).Warn("cannot record a warning", "warning", failure, "error", err)
	}
}
