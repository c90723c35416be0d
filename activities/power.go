package activities

import (
	"context"
	"errors"
	"fmt"
	"time"

	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// Machines switches the machines of a registry. Package registry has each method's contract.
type Machines interface {
	Node(ctx context.Context, ident string) (node.Node, error)
	LocalNode(ctx context.Context, uuid string) (n node.Node, isLocal bool, err error)
	PrepareBoot(ctx context.Context, n node.Node) error
	Boot(ctx context.Context, n node.Node) error
	PowerOff(ctx context.Context, n node.Node) error
}

// PowerStore holds the runs, and the slot that keeps power-ons apart.
type PowerStore interface {
	Timelines
	Run(ctx context.Context, id string) (run.Run, error)
	MarkBooted(ctx context.Context, id string) (bool, error)
	MarkWaiting(ctx context.Context, id string, timeout time.Duration, event run.Event) (run.Run, error)
	ClaimSlot(ctx context.Context, gap time.Duration) (wait time.Duration, err error)
	RenewSlot(ctx context.Context) error
}

// Power are the activities that switch a machine during an inspection.
type Power struct {
	Store    PowerStore
	Machines Machines
	Config   config.Inspection
}

// Boot network-boots the machine and moves the run to waiting. It returns a run that is
// still starting, and undecided, if the power-on slot stayed taken.
func (a *Power) Boot(ctx context.Context, req run.Request) (Status, error) {
	r, err := a.Store.Run(ctx, req.Run)
	if err != nil {
		return Status{}, err
	}
	if r.Decided() || r.State != run.Starting {
		return statusOf(r, nil)
	}
	n, err := a.inspectableNode(ctx, r)
	if err != nil {
		return Status{}, err
	}
	// If an earlier attempt got as far as power-on, the machine may be booting, and must not be switched off again.
	if r.BootedAt == 0 {
		if err := a.Machines.PrepareBoot(ctx, n); err != nil {
			return Status{}, err
		}
	}
	if a.Config.PowerOnDelay > 0 {
		claimed, err := a.claimSlot(ctx)
		if err != nil {
			return Status{}, err
		}
		if !claimed {
			return statusOf(r, nil)
		}
	}
	n, err = a.readAgain(ctx, r, n)
	if err != nil {
		return Status{}, err
	}
	return a.powerOn(ctx, r, n)
}

// readAgain sees whether the node went into service while its BMC switched off or the slot
// was taken. A registry that keeps nodes elsewhere prepares in one quick call, so it is
// asked again only after a wait for the slot.
func (a *Power) readAgain(ctx context.Context, r run.Run, seen node.Node) (node.Node, error) {
	if a.Config.PowerOnDelay > 0 {
		return a.inspectableNode(ctx, r)
	}
	n, isLocal, err := a.Machines.LocalNode(ctx, r.NodeUUID)
	if err != nil {
		return n, err
	}
	if !isLocal {
		return seen, nil
	}
	return n, n.CheckInspectable()
}

func (a *Power) powerOn(ctx context.Context, r run.Run, n node.Node) (Status, error) {
	began := time.Now()
	stillWanted, err := a.Store.MarkBooted(ctx, r.ID)
	if err != nil {
		return Status{}, err
	}
	if !stillWanted {
		return statusOf(a.Store.Run(ctx, r.ID))
	}
	poweredOn := run.Event{
		At: run.Now(), Step: "power-on",
		Message: fmt.Sprintf("set to boot from the network and powered on; waiting up to %s for the ramdisk", a.Config.Timeout),
	}
	if err := a.Machines.Boot(ctx, n); err != nil {
		return Status{}, err
	}
	// The BMC acted some time after the slot was claimed, so the gap is safer counted from here.
	if time.Since(began) < a.Config.PowerOnDelay {
		if err := a.Store.RenewSlot(ctx); err != nil {
			return Status{}, err
		}
	}
	return statusOf(a.Store.MarkWaiting(ctx, r.ID, a.Config.Timeout, poweredOn))
}

func (a *Power) inspectableNode(ctx context.Context, r run.Run) (node.Node, error) {
	n, err := a.Machines.Node(ctx, r.NodeUUID)
	if err != nil {
		return n, err
	}
	return n, n.CheckInspectable()
}

// longestSlotWait is short of the minute after which an IPMI BMC forgets its boot device.
const longestSlotWait = 30 * time.Second

// claimSlot waits for the right to power on. It reports false if that would take too long.
func (a *Power) claimSlot(ctx context.Context) (bool, error) {
	giveUp := time.Now().Add(longestSlotWait)
	for {
		wait, err := a.Store.ClaimSlot(ctx, a.Config.PowerOnDelay)
		if err != nil {
			return false, err
		}
		if wait == 0 {
			return true, nil
		}
		if wait > time.Until(giveUp) {
			return false, nil
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(wait):
		}
	}
}

// PowerOff switches off a machine that this run booted, unless the node has gone into service or has a later run.
func (a *Power) PowerOff(ctx context.Context, req run.Request) error {
	r, err := a.Store.Run(ctx, req.Run)
	if err != nil {
		return err
	}
	if !r.Latest || !r.Open() || !r.OwesPowerOff() {
		return nil
	}
	n, err := a.Machines.Node(ctx, r.NodeUUID)
	if errors.Is(err, fault.NotFound) {
		return a.noteLeftOn(ctx, r, "the node has been deleted")
	}
	if err != nil {
		return err
	}
	if problem := n.CheckInspectable(); problem != nil {
		return a.noteLeftOn(ctx, r, problem.Error())
	}
	if err := a.Machines.PowerOff(ctx, n); err != nil {
		return err
	}
	return a.Store.Record(ctx, r.ID, run.Event{Step: PowerOff, Message: "powered off"})
}

func (a *Power) noteLeftOn(ctx context.Context, r run.Run, reason string) error {
	return a.Store.Record(ctx, r.ID, run.Event{Level: run.Warning, Step: PowerOff, Message: "not powered off: " + reason})
}
