package workflows

import (
	"errors"
	"time"

	"go.temporal.io/sdk/workflow"

	"muster/activities/call"
	"muster/internal/run"
)

// start readies the network and boots the machine, or only reads its BMC. A step that fails decides the run.
func (in *inspection) start() error {
	err := in.startSteps(in.startCtx)
	if err == nil {
		return nil
	}
	if in.status.Decided() {
		return nil // The step failed because a report or an abort cancelled it.
	}
	if in.isOutage(err) {
		return errOutage
	}
	return in.updateStatus(call.Decide(in.ctx, in.req, run.Failed, reason(err)))
}

func (in *inspection) startSteps(ctx workflow.Context) error {
	if in.steps.ReadBMC {
		in.show(run.Starting, "Reading the hardware from the BMC.")
		return couldNot(run.ActionReadBMC, in.updateStatus(call.ReadBMC(ctx, in.req)))
	}
	if in.steps.AwaitEarlier {
		if err := in.awaitEarlierRun(ctx); err != nil {
			return err
		}
	}
	if in.steps.Network {
		if err := in.attach(ctx); err != nil {
			return err
		}
		if in.status.Decided() {
			return nil
		}
	}
	if in.steps.Filter {
		if err := in.openFilter(ctx); err != nil {
			return err
		}
	}
	if in.steps.Boot {
		return in.boot(ctx)
	}
	return in.updateStatus(call.MarkWaiting(in.ctx, in.req))
}

// earlierRunLimit is longer than any run can take to settle.
const earlierRunLimit = 2 * time.Hour

// awaitEarlierRun keeps us from switching the machine while the run that we replaced still may.
func (in *inspection) awaitEarlierRun(ctx workflow.Context) error {
	in.show(in.status.State, "Waiting for the run that this one replaces, or a power operation, to end.")
	giveUp := workflow.Now(ctx).Add(earlierRunLimit)
	pause := time.Second
	for workflow.Now(ctx).Before(giveUp) {
		ended, err := call.CheckClear(in.ctx, in.req)
		if err != nil {
			return err
		}
		if ended {
			in.steps.AwaitEarlier = false
			return nil
		}
		if err := sleep(ctx, "Wait for earlier work on the node to end", pause); err != nil {
			return err
		}
		pause = min(pause*5/4, 30*time.Second)
	}
	in.steps.AwaitEarlier = false // so that settling does not wait as long again
	return errors.New("the inspection that this one replaces has not ended; see its workflow in Temporal")
}

func (in *inspection) openFilter(ctx workflow.Context) error {
	in.show(run.Starting, "Opening the PXE filter.")
	var err error
	for range maxOutageRounds {
		began := workflow.Now(ctx)
		err = call.OpenFilter(ctx, in.req)
		if err == nil || in.status.Decided() {
			break
		}
		again, checkErr := in.filterMissedOutage(began, err)
		if checkErr != nil {
			return checkErr
		}
		if !again {
			break
		}
	}
	if timedOut(err) {
		return errors.New("no PXE filter host answered within " + call.OpenFilterLimit.String() + "; check that `muster pxe-filter` is running")
	}
	return couldNot("open the PXE filter", err)
}

// maxTurns bounds how often a run can find the power-on slot taken at its turn.
const maxTurns = 200

func (in *inspection) boot(ctx workflow.Context) error {
	for range maxTurns {
		if in.steps.Throttle {
			if err := in.awaitTurn(ctx); err != nil {
				return err
			}
		}
		in.show(run.Starting, "Setting the boot device and powering on.")
		status, err := call.Boot(ctx, in.req)
		if err != nil {
			return couldNot(run.ActionBoot, err)
		}
		in.setStatus(status)
		// Boot waits only so long for the power-on slot, or for an operation on the node.
		mustWait := status.State == run.Starting && !in.status.Decided()
		if !mustWait {
			return nil
		}
	}
	return errors.New("the power-on slot was never free; lower inspection.power_on_delay")
}

func (in *inspection) awaitTurn(ctx workflow.Context) error {
	wait, err := call.TakeTurn(in.ctx, in.req)
	if err != nil {
		return err
	}
	in.show(run.Starting, "Queued to power on. The timeout has not begun.")
	return sleep(ctx, "Wait for the turn to power on", wait)
}
