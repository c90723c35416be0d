package workflows

import (
	"go.temporal.io/sdk/workflow"

	"muster/activities"
	"muster/internal/run"
)

// inspect is a workflow's view of its row in the database, which has the last word.
type inspect struct {
	req    run.Request
	steps  activities.Steps
	status activities.Status

	// ctx outlives a cancellation, so that the run still settles.
	ctx workflow.Context
	// starting is cancelled once the run is decided, which stops a slow start.
	starting     workflow.Context
	stopStarting workflow.CancelFunc
	cancelled    bool
}

func begin(ctx workflow.Context, req run.Request) (*inspect, error) {
	r := &inspect{req: req}
	r.ctx, _ = workflow.NewDisconnectedContext(ctx)
	r.starting, r.stopStarting = workflow.WithCancel(r.ctx)
	var begun activities.Begun
	if err := local(r.ctx, activities.Begin, req).Get(r.ctx, &begun); err != nil {
		return nil, err
	}
	r.status, r.steps = begun.Status, begun.Steps
	cancellation := ctx.Done()
	workflow.Go(r.ctx, func(ctx workflow.Context) { r.listen(ctx, cancellation) })
	return r, nil
}

func (r *inspect) undecided() bool { return r.status.Outcome == run.Undecided }

// listen looks at the row whenever a signal comes. Cancelling the workflow, or
// sending it the abort signal by hand, is an abort.
func (r *inspect) listen(ctx workflow.Context, cancellation workflow.ReceiveChannel) {
	var abort bool
	on := func(isAbort bool) func(workflow.ReceiveChannel, bool) {
		return func(c workflow.ReceiveChannel, _ bool) { c.Receive(ctx, nil); abort = isAbort }
	}
	news := workflow.NewSelector(ctx).
		AddReceive(workflow.GetSignalChannel(ctx, run.SignalContinue), on(false)).
		AddReceive(workflow.GetSignalChannel(ctx, run.SignalAbort), on(true)).
		AddReceive(cancellation, func(workflow.ReceiveChannel, bool) { abort, r.cancelled = true, true })
	for {
		news.Select(ctx)
		if !r.undecided() && r.cancelled {
			return
		}
		// The signal is spent, so keep asking: the row is the only place that knows.
		for r.undecided() && r.hear(ctx, abort) != nil {
			_ = workflow.Sleep(ctx, localOptions.RetryPolicy.MaximumInterval) // ctx is never cancelled
		}
	}
}

func (r *inspect) hear(ctx workflow.Context, abort bool) error {
	if abort {
		return r.ask(ctx, activities.Decide, run.Aborted, run.AbortedText)
	}
	return r.ask(ctx, activities.Check)
}

// update runs a step that returns the run's status.
func (r *inspect) update(step string, args ...any) error { return r.ask(r.ctx, step, args...) }

func (r *inspect) ask(ctx workflow.Context, step string, args ...any) error {
	var status activities.Status
	if err := local(ctx, step, append([]any{r.req}, args...)...).Get(ctx, &status); err != nil {
		return err
	}
	r.learn(status)
	return nil
}

// learn takes in a status. Answers can arrive out of order, so it never steps back.
func (r *inspect) learn(status activities.Status) {
	if !r.undecided() || status.Outcome == run.Undecided && status.State == run.Starting {
		return
	}
	if r.status = status; !r.undecided() {
		r.stopStarting()
	}
}

// show tells the Temporal UI what the run is doing.
func (r *inspect) show(state run.State, details string) {
	workflow.SetCurrentDetails(r.ctx, details)
	if shown, _ := workflow.GetTypedSearchAttributes(r.ctx).GetKeyword(run.StateAttribute); shown == string(state) {
		return
	}
	if err := workflow.UpsertTypedSearchAttributes(r.ctx, run.StateAttribute.ValueSet(string(state))); err != nil {
		workflow.GetLogger(r.ctx).Warn("cannot show the state", "error", err)
	}
}

// warn puts a failed clean-up in the timeline, where it is seen even if another error ends the run.
func (r *inspect) warn(step string, failure error) {
	if failure == nil {
		return
	}
	if err := local(r.ctx, activities.Warn, r.req, step, failure.Error()).Get(r.ctx, nil); err != nil {
		workflow.GetLogger(r.ctx).Warn("cannot record a warning", "warning", failure, "error", err)
	}
}
