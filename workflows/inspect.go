// Package workflows says what happens and in which order. It is deterministic and does no I/O.
//
// Running workflows replay against this code after an upgrade. Put any change to the
// order or kind of steps behind workflow.GetVersion; the replay test shows a slip.
package workflows

import (
	"cmp"
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"muster/activities"
	"muster/internal/network"
	"muster/internal/run"
)

// Inspect takes one node through starting → waiting → processing → finished.
// A run that begins with its report skips the first two.
func Inspect(ctx workflow.Context, req run.Request) error {
	r, err := begin(ctx, req)
	if err != nil {
		return err
	}
	if r.undecided() {
		if err := r.start(); err != nil {
			return err
		}
	}
	if r.undecided() {
		if err := r.waitForRamdisk(); err != nil {
			return err
		}
	}
	var failure error
	if r.status.Outcome == run.Reported {
		failure = r.process()
	}
	return r.settle(failure)
}

// start readies the network and boots the machine. A step that fails decides the run.
func (r *inspect) start() error {
	if err := r.startSteps(r.starting); err != nil && r.undecided() {
		return r.update(activities.Decide, run.Failed, reason(err))
	}
	return nil
}

func (r *inspect) startSteps(ctx workflow.Context) error {
	if r.steps.AwaitEarlier {
		if err := r.awaitEarlierRun(ctx); err != nil {
			return err
		}
	}
	if r.steps.Network {
		if err := r.attach(ctx); err != nil || !r.undecided() {
			return err
		}
	}
	if r.steps.Filter {
		if err := r.openFilter(ctx); err != nil {
			return err
		}
	}
	if r.steps.Boot {
		return r.boot(ctx)
	}
	return r.update(activities.MarkWaiting)
}

// earlierRunBound is longer than any run can take to settle.
const earlierRunBound = 30 * time.Minute

// awaitEarlierRun keeps us from switching the machine while the run we replaced still may.
func (r *inspect) awaitEarlierRun(ctx workflow.Context) error {
	r.show(r.status.State, "Waiting for the run that this one replaces to end.")
	giveUp := workflow.Now(ctx).Add(earlierRunBound)
	for pause := time.Second; workflow.Now(ctx).Before(giveUp); pause = min(pause*5/4, 30*time.Second) {
		var isClear bool
		if err := local(r.ctx, activities.CheckClear, r.req).Get(r.ctx, &isClear); err != nil || isClear {
			r.steps.AwaitEarlier = !isClear
			return err
		}
		if err := workflow.Sleep(ctx, pause); err != nil {
			return err
		}
	}
	r.steps.AwaitEarlier = false // settling does not wait as long again
	return errors.New("the inspection that this one replaces has not ended; see its workflow in Temporal")
}

func (r *inspect) openFilter(ctx workflow.Context) error {
	r.show(run.Starting, "Opening the PXE filter.")
	err := regular(ctx, filterOptions(openFilterBound), activities.OpenFilter, r.req).Get(ctx, nil)
	if timedOut(err) {
		return errors.New("no PXE filter host answered within " + openFilterBound.String() + "; check that `muster pxe-filter` is running")
	}
	return failed("open the PXE filter", err)
}

// maxTurns bounds how often a run can find the power-on slot taken at its turn.
const maxTurns = 200

func (r *inspect) boot(ctx workflow.Context) error {
	for range maxTurns {
		if r.steps.Throttle {
			if err := r.awaitTurn(ctx); err != nil {
				return err
			}
		}
		r.show(run.Starting, "Setting the boot device and powering on.")
		var status activities.Status
		if err := onBMC(ctx, activities.Boot, r.req, &status); err != nil {
			return failed("boot the node", err)
		}
		if r.learn(status); status.State != run.Starting || !r.undecided() {
			return nil
		}
	}
	return errors.New("the power-on slot was never free; lower inspection.power_on_delay")
}

func (r *inspect) awaitTurn(ctx workflow.Context) error {
	var wait time.Duration
	if err := local(r.ctx, activities.TakeTurn, r.req).Get(r.ctx, &wait); err != nil {
		return err
	}
	r.show(run.Starting, "Queued to power on. The timeout has not begun.")
	return workflow.Sleep(ctx, wait)
}

// waitForRamdisk ends on the report, an abort or the deadline.
func (r *inspect) waitForRamdisk() error {
	r.show(run.Waiting, "Waiting for the ramdisk's report until "+r.status.Deadline.Format(time.RFC3339)+".")
	remaining := max(time.Millisecond, r.status.Deadline.Sub(workflow.Now(r.ctx)))
	decided, err := workflow.AwaitWithTimeout(r.ctx, remaining, func() bool { return !r.undecided() })
	if err != nil || decided {
		return err
	}
	return r.update(activities.TimeOut)
}

func (r *inspect) process() error {
	if r.status.State == run.Enrolling {
		r.show(run.Enrolling, "Enrolling the discovered machine.")
		if err := regular(r.ctx, registryOptions, activities.Enroll, r.req).Get(r.ctx, nil); err != nil {
			return failed("enrol the machine", err)
		}
		r.status.State = run.Processing
	}
	r.show(r.status.State, "Running the hooks and policies, then updating the node and its ports.")
	return regular(r.ctx, registryOptions, activities.Process, r.req).Get(r.ctx, nil)
}

// settle undoes the start, whatever the ending. Only then does the end show.
func (r *inspect) settle(failure error) error {
	succeeded := failure == nil && r.status.Outcome == run.Reported
	if r.steps.AwaitEarlier && r.steps.Boot {
		// Its power-on may still be on the way, and only we will power off.
		r.warn(activities.CheckClear, r.awaitEarlierRun(r.ctx))
	}
	r.show(r.status.State, "Closing the PXE filter, detaching and powering off.")
	if r.steps.Filter {
		// If no filter host hears this, the next one to lead closes the filter unasked.
		err := regular(r.ctx, filterOptions(closeFilterBound), activities.CloseFilter, r.req).Get(r.ctx, nil)
		r.warn(activities.CloseFilter, failed("close the PXE filter", err))
	}
	if r.steps.Network {
		err := r.detach()
		if r.warn(network.Step, err); succeeded {
			failure = err
		}
	}
	if r.steps.Boot && (!succeeded || !r.steps.KeepOn) {
		err := failed("power the node off", onBMC(r.ctx, activities.PowerOff, r.req, nil))
		if r.warn(activities.PowerOff, err); succeeded {
			failure = cmp.Or(err, failure)
		}
	}
	return r.finish(failure)
}

func (r *inspect) finish(failure error) error {
	var end activities.Status
	if err := local(r.ctx, activities.Finish, r.req, reason(failure)).Get(r.ctx, &end); err != nil {
		return err
	}
	r.show(end.State, end.Error)
	switch {
	case end.Error == "":
		return nil
	case r.cancelled && end.Outcome == run.Aborted:
		return temporal.NewCanceledError()
	}
	return temporal.NewNonRetryableApplicationError(end.Error, string(end.Outcome), nil)
}
