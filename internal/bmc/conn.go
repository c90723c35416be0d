package bmc

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/bmc/protocol"
	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
)

const (
	firstPoll   = 100 * time.Millisecond
	slowestPoll = 2 * time.Second
)

// Conn is a session with one BMC, for one goroutine at a time.
type Conn struct {
	bmc         protocol.Session
	settings    config.BMC
	bootDevices []string
	closed      bool
}

// Power reads the power state. A machine that is powering on counts as on, and likewise for off.
func (c *Conn) Power(ctx context.Context) (node.PowerState, error) {
	now, err := c.bmc.Power(ctx)
	return now.State, err
}

// EnsurePower brings the machine to PowerOn, PowerOff or SoftPowerOff and waits until
// that shows. It does nothing if the machine is already there, so a retry is harmless.
//
// A power-on that has been sent outlives ctx until the BMC shows it. Otherwise the
// power-off that follows an abort would find the machine off, just before it comes on.
func (c *Conn) EnsurePower(ctx context.Context, target node.PowerState) error {
	want := protocol.PowerReading{State: target}
	switch target {
	case node.PowerOn, node.PowerOff:
	case node.SoftPowerOff:
		want.State = node.PowerOff
	default:
		return fault.Invalid.Errorf("%q is not a power state that can be ensured", target)
	}

	deadline := time.Now().Add(c.settings.PowerTimeout)
	requested, cancellable := false, ctx
	for pause := time.Duration(0); ; pause = min(max(2*pause, firstPoll), slowestPoll) {
		if err := sleep(ctx, min(pause, time.Until(deadline))); err != nil {
			return fault.Unavailable.Errorf("stopped waiting for %s: %w", target, err)
		}
		now, err := c.bmc.Power(ctx)
		switch {
		case err != nil && (!requested || !fault.KindOf(err).Retryable()):
			return err
		case err != nil: // Many BMCs stall for a moment while the power changes.
		case now == want:
			return nil
		case requested && now.State == want.State:
			ctx = cancellable
		case !requested && (!now.Changing || target == node.PowerOff):
			if target == node.PowerOn && ctx.Err() == nil {
				ctx = context.WithoutCancel(ctx)
			}
			if err := c.bmc.RequestPower(ctx, target); err != nil {
				return c.unlessAlready(ctx, want, err)
			}
			requested = true
			continue
		}
		if !time.Now().Before(deadline) {
			if err == nil {
				err = fmt.Errorf("the BMC reports %s", now)
			}
			return fault.Unavailable.Errorf("%s did not show within %s (bmc.power_timeout): %w", target, c.settings.PowerTimeout, err)
		}
	}
}

// unlessAlready forgives a refusal, which is how some BMCs answer a request for the
// state that the machine has reached since it was read.
func (c *Conn) unlessAlready(ctx context.Context, want protocol.PowerReading, refusal error) error {
	if now, err := c.bmc.Power(ctx); err == nil && now == want {
		return nil
	}
	return refusal
}

// BootDevice reads what the machine will boot from next. It is "" if nothing overrides the boot order.
func (c *Conn) BootDevice(ctx context.Context) (device string, persistent bool, err error) {
	return c.bmc.BootDevice(ctx)
}

// SetBootDevice chooses what the machine boots from, once or from now on.
func (c *Conn) SetBootDevice(ctx context.Context, device string, persistent bool) error {
	if !slices.Contains(c.bootDevices, device) {
		return fault.Invalid.Errorf("there is no boot device %q; the devices are %s", device, strings.Join(c.bootDevices, ", "))
	}
	return c.bmc.SetBootDevice(ctx, device, persistent)
}

// Close ends the session. BMCs allow only a few at once, so call it even after a cancellation.
func (c *Conn) Close() {
	if c.closed {
		return
	}
	c.closed = true
	protocol.Close(c.bmc, c.settings)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
