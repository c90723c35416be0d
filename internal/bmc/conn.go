package bmc

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"muster/internal/bmc/protocol"
	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
)

// The pause between two readings of the power state doubles from the first of these to the second.
const (
	firstPollInterval   = 100 * time.Millisecond
	longestPollInterval = 2 * time.Second
)

// Conn is a session with one BMC, for one goroutine at a time.
type Conn struct {
	driver   Driver
	session  recoveringSession
	settings config.BMC
	// leavesBootDevice is true for a node whose management_interface is noop. As in
	// Ironic, its operator has put the network first in the boot order, and the disk next.
	leavesBootDevice bool
	closed           bool
}

// Power reads the power state. A machine that is powering on counts as on, and likewise for off.
func (c *Conn) Power(ctx context.Context) (node.PowerState, error) {
	var reading protocol.PowerReading
	err := protocol.WhileBusy(ctx, c.settings, func() (err error) {
		reading, err = c.session.Power(ctx)
		return err
	})
	return reading.State, err
}

// EnsurePower brings the machine to PowerOn, PowerOff or SoftPowerOff and waits until
// the BMC reports it. It does nothing if the machine is already there, so a retry is harmless.
//
// Once a power-on has been sent, cancelling ctx has no effect until the BMC reports that the
// machine is powering on. Otherwise the power-off that follows an abort could find the
// machine still off, do nothing, and leave it to come on a moment later.
func (c *Conn) EnsurePower(ctx context.Context, target node.PowerState) error {
	want, err := readingAfter(target)
	if err != nil {
		return err
	}
	// Each attempt begins by reading the power, so none repeats a request that has had its effect.
	return protocol.WhileBusy(ctx, c.settings, func() error { return c.reach(ctx, target, want) })
}

// Restart is a Reboot or a SoftReboot that never switches the machine off. A machine that is off is switched on.
// No reading shows that a machine has been restarted, so each call restarts it.
func (c *Conn) Restart(ctx context.Context, how node.PowerState) error {
	power, err := c.Power(ctx)
	if err != nil {
		return err
	}
	if power == node.PowerOff {
		return c.EnsurePower(ctx, node.PowerOn)
	}
	return protocol.WhileBusy(ctx, c.settings, func() error { return c.session.RequestPower(ctx, how) })
}

// reach requests target at most once, and waits for the reading that goes with it.
func (c *Conn) reach(ctx context.Context, target node.PowerState, want protocol.PowerReading) error {
	callerCtx := ctx
	deadline := time.Now().Add(c.settings.PowerTimeout)
	intervals := backoff.ExponentialBackOff{InitialInterval: firstPollInterval, Multiplier: 2, MaxInterval: longestPollInterval}
	requested := false

	for pause := time.Duration(0); ; pause = intervals.NextBackOff() {
		if err := sleep(ctx, min(pause, time.Until(deadline))); err != nil {
			return fault.Unavailable.Errorf("stopped waiting for %s: %w", target, err)
		}
		reading, err := c.session.Power(ctx)
		// Only a hard power-off may interrupt a change that is under way.
		mayRequest := !reading.Changing || target == node.PowerOff
		switch {
		case err != nil && requested && fault.KindOf(err).Retryable():
			// Many BMCs stall for a moment while the power changes, so keep polling.
		case err != nil:
			return err
		case reading == want:
			return nil
		case requested && reading.State == want.State:
			// The BMC reports the change, so it is safe to be cancelled again.
			ctx = callerCtx
		case !requested && mayRequest:
			if target == node.PowerOn && ctx.Err() == nil {
				ctx = context.WithoutCancel(ctx)
			}
			if err := c.session.RequestPower(ctx, target); err != nil {
				return c.ignoreIfReached(ctx, want, err)
			}
			requested = true
			deadline = time.Now().Add(c.settings.PowerTimeout)
			continue
		}
		if !time.Now().Before(deadline) {
			return c.powerTimeoutError(target, reading, err)
		}
	}
}

// readingAfter returns what the BMC reports once the machine has reached target.
func readingAfter(target node.PowerState) (protocol.PowerReading, error) {
	switch target {
	case node.PowerOn:
		return protocol.PowerReading{State: node.PowerOn}, nil
	case node.PowerOff, node.SoftPowerOff:
		return protocol.PowerReading{State: node.PowerOff}, nil
	default:
		return protocol.PowerReading{}, fault.Invalid.Errorf("%q is not a power state that can be ensured", target)
	}
}

// powerTimeoutError gives the last reading as the cause, or the error of that reading if it failed.
func (c *Conn) powerTimeoutError(target node.PowerState, last protocol.PowerReading, readErr error) error {
	cause := readErr
	if cause == nil {
		cause = fmt.Errorf("the BMC reports %s", last)
	}
	return fault.Unavailable.Errorf("%s did not show within %s (bmc.power_timeout): %w", target, c.settings.PowerTimeout, cause)
}

// ignoreIfReached returns requestErr unless the machine is now in the wanted state.
// Some BMCs refuse a request for a state that the machine has reached since it was read.
func (c *Conn) ignoreIfReached(ctx context.Context, want protocol.PowerReading, requestErr error) error {
	reading, err := c.session.Power(ctx)
	if err == nil && reading == want {
		return nil
	}
	return requestErr
}

// BootDevice reads what the machine will boot from next. It is "" if nothing overrides the boot order.
func (c *Conn) BootDevice(ctx context.Context) (device string, persistent bool, err error) {
	if c.leavesBootDevice {
		return PXE, true, nil
	}
	err = protocol.WhileBusy(ctx, c.settings, func() (err error) {
		device, persistent, err = c.session.BootDevice(ctx)
		return err
	})
	return device, persistent, err
}

// SetBootDevice chooses what the machine boots from, once or from now on.
// A BMC that cannot keep the choice gets it for one boot, and BootDevice then says so.
func (c *Conn) SetBootDevice(ctx context.Context, device string, persistent bool) error {
	if !slices.Contains(c.driver.BootDevices, device) {
		return fault.Invalid.Errorf("there is no boot device %q; the devices are %s", device, strings.Join(c.driver.BootDevices, ", "))
	}
	if !c.leavesBootDevice {
		return protocol.WhileBusy(ctx, c.settings, func() error { return c.session.SetBootDevice(ctx, device, persistent) })
	}
	if device != PXE && device != Disk {
		return fault.Invalid.Errorf("the node's management_interface is noop, so it cannot be told to boot from %s", device)
	}
	return nil
}

// Close ends the session. BMCs allow only a few at once, so call it even after a cancellation.
func (c *Conn) Close() {
	if c.closed {
		return
	}
	c.closed = true
	protocol.Close(c.session, c.settings)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
