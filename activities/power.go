package activities

import (
	"context"
	"errors"
	"fmt"
	"time"

	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/fence"
	"muster/internal/platform/retry"
	"muster/internal/run"
)

// Machines switches the machines of a registry. Package registry has each method's contract.
type Machines interface {
	NodeSource
	CheckNotInUse(n node.Node) error
	PrepareBoot(ctx context.Context, n node.Node) error
	PrepareMediaBoot(ctx context.Context, n node.Node, url string) (slot string, err error)
	EjectMedia(ctx context.Context, n node.Node, files []string) (held bool, err error)
	Boot(ctx context.Context, n node.Node) error
	PowerOff(ctx context.Context, n node.Node) error
	Restart(ctx context.Context, n node.Node) error
}

// PowerStore holds the runs, and the slot that keeps power-ons apart.
type PowerStore interface {
	Timelines
	Operations
	MediaStore
	Run(ctx context.Context, id string) (run.Run, error)
	MarkBooted(ctx context.Context, id string) (bool, error)
	MarkWaiting(ctx context.Context, id string, timeout time.Duration, event run.Event) (run.Run, error)
	ClaimSlot(ctx context.Context, gap time.Duration) (wait time.Duration, err error)
	RenewSlot(ctx context.Context) error
}

// Operations knows which nodes have a power or network operation under way.
type Operations interface {
	HasOperation(ctx context.Context, nodeUUID string) (bool, error)
}

// Power are the activities that switch a machine during an inspection.
//
// An attempt may stall, and wake when another has done its work and the machine has gone into
// service. So each step runs under a fence, which reads the run and the node again before every write.
type Power struct {
	Store    PowerStore
	Machines Machines
	Config   config.Inspection
}

var (
	// errNotDue stops a step that the run's row no longer asks for.
	errNotDue = errors.New("the run has moved on")
	// errNotYet ends a Boot that the workflow is to call again.
	errNotYet = errors.New("the machine cannot be booted yet")
	// errOtherAttempt stops an attempt that would switch off what another one is switching on.
	errOtherAttempt = fault.Locked.Errorf("another attempt is powering the machine on")
)

// Boot boots the machine from the network or its ISO, and moves the run to waiting. It returns a run that
// is still starting, and undecided, if the power-on slot stayed taken or the node has an operation.
func (a *Power) Boot(ctx context.Context, req run.Request) (Status, error) {
	status, err := a.boot(ctx, req)
	if errors.Is(err, errNotDue) || errors.Is(err, errNotYet) {
		return statusOf(a.Store.Run(ctx, req.Run))
	}
	return status, err
}

func (a *Power) boot(ctx context.Context, req run.Request) (Status, error) {
	if err := a.awaitOperation(ctx, req.Node); err != nil {
		return Status{}, err
	}
	media, err := a.Store.Media(ctx, req.Run)
	if err != nil {
		return Status{}, err
	}
	b := &bootAttempt{Power: a, runID: req.Run, media: media, reading: nodeReading{source: a.Machines, uuid: req.Node}}
	if err := b.prepare(ctx); err != nil {
		return Status{}, err
	}
	if a.Config.PowerOnDelay > 0 {
		if err := a.claimSlot(ctx); err != nil {
			return Status{}, err
		}
		b.reading.expire()
	}
	return b.powerOn(ctx)
}

// bootAttempt is one attempt at Boot.
type bootAttempt struct {
	*Power
	runID   string
	media   run.Media // the zero Media for a boot from the network
	reading nodeReading
	booted  bool // some attempt had committed the marker, at the last check
}

// check returns nil while the machine may still be booted.
func (b *bootAttempt) check(ctx context.Context) error {
	r, err := b.Store.Run(ctx, b.runID)
	if err != nil {
		return err
	}
	if r.Decided() || r.State != run.Starting {
		return errNotDue
	}
	if err := b.reading.refresh(ctx); err != nil {
		return err
	}
	// Nothing shows whether an earlier attempt restarted a machine that stays on, so each attempt does all again.
	b.booted = r.BootedAt != 0 && !b.reading.node.StaysOn()
	return b.checkFree(b.reading.node)
}

// prepare leaves the machine off and set to boot the ramdisk.
func (b *bootAttempt) prepare(ctx context.Context) error {
	preparing := false
	check := func(ctx context.Context) error {
		if err := b.check(ctx); err != nil {
			return err
		}
		if !preparing {
			return nil
		}
		if b.booted {
			return errOtherAttempt
		}
		return b.oweEject(ctx)
	}
	return fence.Guard(ctx, check, func(ctx context.Context) error {
		if b.booted {
			return nil // The machine may be booting, and must not be switched off again.
		}
		preparing = true
		if b.media.Exists() {
			return b.insertMedia(ctx)
		}
		return b.Machines.PrepareBoot(ctx, b.reading.node)
	})
}

// powerOn commits the marker, a time in the run's row that tells later attempts not to prepare again, and switches on.
func (b *bootAttempt) powerOn(ctx context.Context) (Status, error) {
	began := time.Now()
	source := "the network"
	if b.media.Exists() {
		source = "the ISO"
	}
	poweredOn := run.Event{Step: "power-on"}
	err := fence.Guard(ctx, b.check, func(ctx context.Context) error {
		stillWanted, err := b.Store.MarkBooted(ctx, b.runID)
		if err != nil {
			return err
		}
		if !stillWanted {
			return errNotDue
		}
		start, done := b.Machines.Boot, "powered on"
		if b.reading.node.StaysOn() {
			start, done = b.Machines.Restart, "rebooted"
		}
		poweredOn.At = run.Now()
		poweredOn.Message = fmt.Sprintf("set to boot from %s and %s; waiting up to %s for the ramdisk", source, done, b.Config.Timeout)
		return start(ctx, b.reading.node)
	})
	if err != nil {
		return Status{}, err
	}
	// The BMC acted some time after the slot was claimed, so the gap is safer counted from here.
	if time.Since(began) < b.Config.PowerOnDelay {
		if err := b.Store.RenewSlot(ctx); err != nil {
			return Status{}, err
		}
	}
	return statusOf(b.Store.MarkWaiting(ctx, b.runID, b.Config.Timeout, poweredOn))
}

// checkFree returns nil if inspections may switch the node's machine.
func (a *Power) checkFree(n node.Node) error {
	if err := n.CheckInspectable(); err != nil {
		return err
	}
	return a.Machines.CheckNotInUse(n)
}

// longestWait, for the slot or for an operation, is short of the minute after which an IPMI BMC forgets its boot device.
const longestWait = 30 * time.Second

// awaitOperation keeps two workflows from driving one BMC. It returns errNotYet if the other takes long.
func (a *Power) awaitOperation(ctx context.Context, nodeUUID string) error {
	pauses := retry.Policy{FirstPause: 50 * time.Millisecond, LongestPause: time.Second, Limit: longestWait}
	ended, err := pauses.Poll(ctx, func() (bool, error) {
		busy, err := a.Store.HasOperation(ctx, nodeUUID)
		return !busy, err
	})
	if err != nil {
		return err
	}
	if !ended {
		return errNotYet
	}
	return nil
}

// claimSlot waits for the right to power on. It returns errNotYet if that would take too long.
func (a *Power) claimSlot(ctx context.Context) error {
	giveUp := time.Now().Add(longestWait)
	for {
		wait, err := a.Store.ClaimSlot(ctx, a.Config.PowerOnDelay)
		if err != nil {
			return err
		}
		if wait == 0 {
			return nil
		}
		if wait > time.Until(giveUp) {
			return errNotYet
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}

// leftAlone is the reason that a run does not touch its machine at its end.
type leftAlone struct{ reason string }

func (l leftAlone) Error() string { return l.reason }

// PowerOff switches off a machine that this run booted, unless the node has gone into service or has a later run.
// A machine that must stay on is rebooted, which also ends the ramdisk.
func (a *Power) PowerOff(ctx context.Context, req run.Request) error {
	reading := nodeReading{source: a.Machines, uuid: req.Node}
	check := func(ctx context.Context) error { return a.checkSettling(ctx, req.Run, &reading, run.Run.OwesPowerOff) }
	// An operation that takes long is not waited out, as the run must end.
	if err := a.awaitOperation(ctx, req.Node); err != nil && !errors.Is(err, errNotYet) {
		return err
	}
	done := "powered off"
	err := fence.Guard(ctx, check, func(ctx context.Context) error {
		if !reading.node.StaysOn() {
			return a.Machines.PowerOff(ctx, reading.node)
		}
		done = "rebooted, and not powered off: the node has disable_power_off"
		return a.Machines.Restart(ctx, reading.node)
	})
	if errors.Is(err, errNotDue) {
		return nil
	}
	if left, ok := errors.AsType[leftAlone](err); ok {
		return a.Store.Record(ctx, req.Run, run.Event{Level: run.Warning, Step: PowerOff, Message: "not powered off: " + left.reason})
	}
	if err != nil {
		return err
	}
	return a.Store.Record(ctx, req.Run, run.Event{Step: PowerOff, Message: done})
}

// checkSettling returns nil while the run owes a step of its end, and may still touch its machine.
func (a *Power) checkSettling(ctx context.Context, runID string, reading *nodeReading, owes func(run.Run) bool) error {
	r, err := a.Store.Run(ctx, runID)
	if err != nil {
		return err
	}
	if !r.Latest || !r.Open() || !owes(r) {
		return errNotDue
	}
	err = reading.refresh(ctx)
	if errors.Is(err, fault.NotFound) {
		return leftAlone{reason: "the node has been deleted"}
	}
	if err != nil {
		return err
	}
	if problem := a.checkFree(reading.node); problem != nil {
		return leftAlone{reason: problem.Error()}
	}
	return nil
}
