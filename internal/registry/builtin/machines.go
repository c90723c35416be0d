package builtin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/bmc"
	"muster/internal/bmc/protocol"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/fence"
	"muster/internal/platform/jsondoc"
)

// PrepareBoot ensures that the machine is off, and sets it to boot from the network.
func (r *Registry) PrepareBoot(ctx context.Context, n node.Node) error {
	return r.withBMC(ctx, n, func(conn *bmc.Conn) error {
		if err := r.ensureOff(ctx, conn, n); err != nil {
			return err
		}
		if err := r.setBootDevice(ctx, conn, n, bmc.PXE, wantsPersistentBoot(n)); err != nil {
			return fmt.Errorf("setting the boot device: %w", err)
		}
		return nil
	})
}

// ensureOff comes first in a boot, as some BMCs refuse to change the boot device while the machine is starting.
func (r *Registry) ensureOff(ctx context.Context, conn *bmc.Conn, n node.Node) error {
	if n.StaysOn() {
		return nil
	}
	if err := conn.EnsurePower(ctx, node.PowerOff); err != nil {
		return err
	}
	if n.PowerState != node.PowerOn {
		return nil
	}
	return r.notePower(ctx, n, node.PowerOff)
}

func wantsPersistentBoot(n node.Node) bool {
	value := fmt.Sprint(n.DriverInfo["force_persistent_boot_device"])
	isTrue, _ := jsondoc.ParseBool(value)
	return isTrue || value == "Always"
}

// Boot ensures that the machine is on. It never reboots, so it is safe to repeat.
func (r *Registry) Boot(ctx context.Context, n node.Node) error {
	return r.switchPower(ctx, n, node.PowerOn)
}

// PowerOff ensures that the machine is off.
func (r *Registry) PowerOff(ctx context.Context, n node.Node) error {
	return retryingNonsense(r.switchPower(ctx, n, node.PowerOff))
}

// Restart implements registry.Machines.
func (r *Registry) Restart(ctx context.Context, n node.Node) error {
	return retryingNonsense(r.restart(ctx, n, node.Reboot))
}

func (r *Registry) restart(ctx context.Context, n node.Node, how node.PowerState) error {
	return r.withBMC(ctx, n, func(conn *bmc.Conn) error {
		if err := setKeptBootDevice(ctx, conn, n); err != nil {
			return fmt.Errorf("setting the boot device: %w", err)
		}
		if err := conn.Restart(ctx, how); err != nil {
			return err
		}
		return r.notePower(ctx, n, node.PowerOn)
	})
}

// retryingNonsense is for the end of a run. The BMC has booted the machine, so its
// address is right, and giving up would leave the machine as it is.
func retryingNonsense(err error) error {
	if errors.Is(err, protocol.ErrNonsense) {
		return fault.Unavailable.Wrap(err)
	}
	return err
}

func (r *Registry) switchPower(ctx context.Context, n node.Node, target node.PowerState) error {
	if err := checkMayReach(n, target); err != nil {
		return err
	}
	return r.withBMC(ctx, n, func(conn *bmc.Conn) error {
		if target == node.PowerOn {
			if err := renewBootDevice(ctx, conn, n); err != nil {
				return fmt.Errorf("setting the boot device: %w", err)
			}
		}
		if err := conn.EnsurePower(ctx, target); err != nil {
			return err
		}
		return r.notePower(ctx, n, endState(target))
	})
}

// checkMayReach refuses to switch off a machine that must stay on. The first sentence is what Ironic's clients expect.
func checkMayReach(n node.Node, target node.PowerState) error {
	if n.StaysOn() && endState(target) == node.PowerOff {
		return fault.Conflict.Errorf("Failed to set node power state to power off. Node %s has disable_power_off; reboot it instead", n.Label())
	}
	return nil
}

func endState(target node.PowerState) node.PowerState {
	if target == node.PowerOff || target == node.SoftPowerOff {
		return node.PowerOff
	}
	return node.PowerOn
}

func (r *Registry) notePower(ctx context.Context, n node.Node, state node.PowerState) error {
	_, err := r.Store.UpdateNode(ctx, n.UUID, func(n *node.Node) error {
		n.PowerState = state
		return nil
	})
	return err
}

// BootDevice asks the BMC what the machine boots from next.
func (r *Registry) BootDevice(ctx context.Context, n node.Node) (device string, persistent bool, err error) {
	err = r.withBMC(ctx, n, func(conn *bmc.Conn) error {
		device, persistent, err = conn.BootDevice(ctx)
		return err
	})
	if kept := keptBootDevice(n); kept != "" && (device == "" || device == kept) {
		return kept, true, asAPIError(err)
	}
	return device, persistent, asAPIError(err)
}

// SetBootDevice tells the BMC what the machine boots from next.
func (r *Registry) SetBootDevice(ctx context.Context, n node.Node, device string, persistent bool) error {
	driver, err := bmc.Lookup(n.Driver)
	if err != nil {
		return err
	}
	if !slices.Contains(driver.BootDevices, device) {
		return fault.Invalid.Errorf("the %s driver cannot boot from %.64q; use one of %s", n.Driver, device, strings.Join(driver.BootDevices, ", "))
	}
	checkNotPutInService := func(ctx context.Context) error {
		current, err := r.Node(ctx, n.UUID)
		if err != nil {
			return err
		}
		if n.ProvisionState.Inspectable() {
			return current.CheckInspectable()
		}
		return nil
	}
	return asAPIError(fence.Guard(ctx, checkNotPutInService, func(ctx context.Context) error {
		return r.withBMC(ctx, n, func(conn *bmc.Conn) error { return r.setBootDevice(ctx, conn, n, device, persistent) })
	}))
}

// asAPIError changes the kind of a BMC's error, so that its 401 or 404 is not read as our API's.
func asAPIError(err error) error {
	if fault.KindOf(err).Retryable() {
		return fault.Unavailable.Wrap(err)
	}
	return fault.Invalid.Wrap(err)
}

func (r *Registry) withBMC(ctx context.Context, n node.Node, work func(*bmc.Conn) error) error {
	driver, err := bmc.Lookup(n.Driver)
	if err != nil {
		return err
	}
	conn, err := driver.Connect(ctx, r.BMC, n)
	if err != nil {
		return err
	}
	defer conn.Close()
	return work(conn)
}
