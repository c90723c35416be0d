package activities

import (
	"context"
	"errors"
	"fmt"
	"time"

	"muster/internal/config"
	"muster/internal/inspection"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// Machines switches the machines of a registry.
type Machines interface {
	Node(ctx context.Context, ident string) (node.Node, error)
	// PrepareBoot does all that comes before power-on, such as setting the boot device.
	PrepareBoot(ctx context.Context, n node.Node) error
	// Boot starts a prepared machine.
	Boot(ctx context.Context, n node.Node) error
	// PowerOff succeeds if the machine is already off.
	PowerOff(ctx context.Context, n node.Node) error
}

// Power are the steps that switch a machine during an inspection.
type Power struct {
	Store    *store.Store
	Machines Machines
	Config   config.Inspection
	// ViaIronic says that preparing is one quick call, not worth another to read the node again.
	ViaIronic bool
}

// Boot network-boots the machine and moves the run to waiting. It returns a run that is
// still starting, and undecided, if the power-on slot stayed taken.
func (a *Power) Boot(ctx context.Context, req run.Request) (Status, error) {
	r, err := a.Store.Run(ctx, req.Run)
	if err != nil || r.Outcome != run.Undecided || r.State != run.Starting {
		return statusOf(r, err)
	}
	n, err := a.inspectable(ctx, r)
	if err != nil {
		return Status{}, err
	}
	// Past the marker the machine may be booting, and must not be switched off again.
	if r.BootedAt == 0 {
		if err := a.Machines.PrepareBoot(ctx, n); err != nil {
			return Status{}, err
		}
	}
	if a.Config.PowerOnDelay > 0 {
		if claimed, err := a.claimSlot(ctx); err != nil || !claimed {
			return statusOf(r, err)
		}
	}
	// A BMC can take a minute to switch off, and the node may have gone into service meanwhile.
	if a.Config.PowerOnDelay > 0 || !a.ViaIronic {
		if n, err = a.inspectable(ctx, r); err != nil {
			return Status{}, err
		}
	}
	return a.powerOn(ctx, r, n)
}

func (a *Power) powerOn(ctx context.Context, r run.Run, n node.Node) (Status, error) {
	began := time.Now()
	wanted, err := a.Store.MarkBooted(ctx, r.ID)
	if err != nil {
		return Status{}, err
	}
	if !wanted {
		return statusOf(a.Store.Run(ctx, r.ID))
	}
	poweredAt := run.Now()
	if err := a.Machines.Boot(ctx, n); err != nil {
		return Status{}, err
	}
	// The BMC acted some time after the claim, so the gap is safer counted from here.
	if time.Since(began) < a.Config.PowerOnDelay {
		if err := a.Store.RenewSlot(ctx); err != nil {
			return Status{}, err
		}
	}
	return statusOf(a.Store.MarkWaiting(ctx, r.ID, a.Config.Timeout, run.Event{
		At: poweredAt, Step: "power-on", Message: fmt.Sprintf("set to boot from the network and powered on; waiting up to %s for the ramdisk", a.Config.Timeout),
	}))
}

func (a *Power) inspectable(ctx context.Context, r run.Run) (node.Node, error) {
	n, err := a.Machines.Node(ctx, r.NodeUUID)
	if err == nil && !n.ProvisionState.Inspectable() {
		err = inspection.NotInspectable(n)
	}
	return n, err
}

// slotPatience is short of the minute after which an IPMI BMC forgets its boot device.
const slotPatience = 30 * time.Second

func (a *Power) claimSlot(ctx context.Context) (bool, error) {
	for giveUp := time.Now().Add(slotPatience); ; {
		wait, err := a.Store.ClaimSlot(ctx, a.Config.PowerOnDelay)
		if err != nil || wait == 0 || time.Until(giveUp) < wait {
			return wait == 0, err
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(wait):
		}
	}
}

// PowerOff switches off a machine that this run booted, unless the node has moved on.
func (a *Power) PowerOff(ctx context.Context, req run.Request) error {
	r, err := a.Store.Run(ctx, req.Run)
	if err != nil || !r.Latest || !r.Open() || !r.OwesPowerOff() {
		return err
	}
	n, err := a.Machines.Node(ctx, r.NodeUUID)
	event := run.Event{Step: "power-off", Message: "powered off"}
	switch {
	case errors.Is(err, fault.NotFound):
		event.Level, event.Message = run.Warning, "not powered off: the node has been deleted"
	case err != nil:
		return err
	case !n.ProvisionState.Inspectable():
		event.Level, event.Message = run.Warning, "not powered off: "+inspection.NotInspectable(n).Error()
	default:
		if err := a.Machines.PowerOff(ctx, n); err != nil {
			return err
		}
	}
	return a.Store.Record(ctx, r.ID, event)
}
