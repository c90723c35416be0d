package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"muster/activities/call"
	"muster/internal/run"
)

// waitForTests is waitForRamdisk for a run with tests. Each word from the ramdisk moves the deadline in
// the run's row. That wakes no workflow, so hours of tests leave a short history.
func (in *inspection) waitForTests() error {
	in.show(run.Waiting, "Waiting for the ramdisk to test the machine and report. `muster status` shows how far it is.")
	for !in.status.Decided() {
		if err := in.waitOutDeadline(in.status.Deadline); err != nil {
			return err
		}
	}
	return nil
}

// waitOutDeadline returns once the run is decided or has another deadline.
func (in *inspection) waitOutDeadline(deadline time.Time) error {
	changed := func() bool { return in.status.Decided() || !in.status.Deadline.Equal(deadline) }
	remaining := max(time.Millisecond, deadline.Sub(workflow.Now(in.ctx)))
	if ended, err := await(in.ctx, "Wait for the tests and the ramdisk's report", remaining, changed); ended || err != nil {
		return err
	}
	if err := in.updateStatus(call.Check(in.ctx, in.req)); err != nil {
		return err
	}
	// The silence may have been ours. Now that a worker and the database answer, the ramdisk gets time to try again.
	if ended, err := await(in.ctx, "Give the silent ramdisk time to try again", in.steps.TestGrace, changed); ended || err != nil {
		return err
	}
	return in.updateStatus(call.TimeOutTests(in.ctx, in.req, deadline))
}
