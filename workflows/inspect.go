// Package workflows says what happens and in which order. It is deterministic and does no I/O.
//
// Running workflows replay against this code after an upgrade. So a new step is taken only
// if a field of activities.Steps asks for it; the replay test fails otherwise.
package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"muster/activities"
	"muster/activities/call"
	"muster/internal/run"
)

// Inspect takes one node through starting → waiting → processing → finished.
// A run that begins with its report skips the first two, and one that reads the BMC never waits.
func Inspect(ctx workflow.Context, req run.Request) error {
	in, err := begin(ctx, req)
	if err != nil {
		return err
	}
	if !in.status.Decided() {
		if err := in.start(); err != nil {
			return err
		}
	}
	if !in.status.Decided() {
		if err := in.waitForRamdisk(); err != nil {
			return err
		}
	}
	var failure error
	if in.status.Outcome == run.Reported && !in.status.Processed {
		failure = in.process()
	}
	if in.isOutage(failure) {
		return errOutage
	}
	return in.settle(failure)
}

// waitForRamdisk ends on the report, an abort or the deadline.
func (in *inspection) waitForRamdisk() error {
	if in.steps.TestGrace > 0 {
		return in.waitForTests()
	}
	in.show(run.Waiting, "Waiting for the ramdisk's report until "+in.status.Deadline.Format(time.RFC3339)+".")
	remaining := max(time.Millisecond, in.status.Deadline.Sub(workflow.Now(in.ctx)))
	decided, err := await(in.ctx, "Wait for the ramdisk's report", remaining, func() bool { return in.status.Decided() })
	if err != nil {
		return err
	}
	if decided {
		return nil
	}
	return in.updateStatus(call.TimeOut(in.ctx, in.req))
}

func (in *inspection) process() error {
	if in.status.State == run.Enrolling {
		in.show(run.Enrolling, "Enrolling the discovered machine.")
		if err := in.outlast(func() error { return call.Enroll(in.ctx, in.req) }); err != nil {
			return couldNot("enrol the machine", err)
		}
		in.status.State = run.Processing
	}
	in.show(in.status.State, "Running the hooks and policies, then updating the node and its ports.")
	if in.steps.TryProcess {
		if processed, err := call.TryProcess(in.ctx, in.req); err == nil && processed {
			return nil
		}
	}
	return in.outlast(func() error { return call.Process(in.ctx, in.req) })
}

// settle undoes the start, whatever the ending. Only then does the end show.
// A failed detach or power-off fails a run that had succeeded, and hides no earlier error.
func (in *inspection) settle(failure error) error {
	succeeded := failure == nil && in.status.Outcome == run.Reported
	switchesOff := in.steps.Boot || in.steps.PowerOff
	if in.steps.AwaitEarlier && (switchesOff || in.steps.Eject) {
		// The earlier run's power-on or insert may still be on its way, and only this run will undo it.
		err := in.awaitEarlierRun(in.ctx)
		in.warn(activities.CheckClear, err)
	}
	if !in.steps.ReadBMC {
		in.show(in.status.State, "Closing the PXE filter, detaching and powering off.")
	}
	if in.steps.Filter {
		// If no filter host hears this, the next one to serve DHCP closes the filter unasked.
		err := call.CloseFilter(in.ctx, in.req)
		in.warn(activities.CloseFilter, couldNot("close the PXE filter", err))
	}
	var detachErr, powerErr error
	if in.steps.Network {
		detachErr = in.detach()
		in.warn(run.StepNetwork, detachErr)
	}
	// A caller that boots the machine decides its power after a success.
	leaveOn := succeeded && (in.steps.KeepOn || !in.steps.Boot)
	if switchesOff && !leaveOn {
		powerErr = couldNot(run.ActionPowerOff, call.PowerOff(in.ctx, in.req))
		if in.isOutage(powerErr) {
			return errOutage
		}
		in.warn(activities.PowerOff, powerErr)
	}
	if in.steps.Eject {
		// This fails no run: the ISO is no longer served, and the node's next run ejects it.
		err := couldNot("eject the ISO", call.EjectMedia(in.ctx, in.req))
		if in.isOutage(err) {
			return errOutage
		}
		in.warn(run.StepEjectMedia, err)
	}
	if succeeded {
		failure = cmp.Or(powerErr, detachErr)
	}
	return in.finish(failure)
}

// finish shows the run's end, and ends the workflow to match.
func (in *inspection) finish(failure error) error {
	end, err := call.Finish(in.ctx, in.req, reason(failure))
	if err != nil {
		return err
	}
	in.show(end.State, describeEnd(end))
	switch {
	case end.Error == "":
		return nil
	case in.cancelled && end.Outcome == run.Aborted:
		return temporal.NewCanceledError()
	}
	return temporal.NewNonRetryableApplicationError(end.Error, string(end.Outcome), nil)
}

func describeEnd(end activities.Status) string {
	if end.Error == "" {
		return "The inspection has finished."
	}
	return "The inspection ended with: " + run.Quote(end.Error)
}
