package bmc

import (
	"cmp"
	"context"

	"muster/internal/config"
	"muster/internal/node"
)

// fake is the fake-hardware driver. It remembers what is asked of it, and no machine is touched.
type fake struct {
	state      node.PowerState
	device     string
	persistent bool
}

func locateFake(n node.Node) (endpoint, error) {
	return &fake{state: cmp.Or(n.PowerState, node.PowerOff), device: PXE}, nil
}

func (f *fake) connect(context.Context, config.BMC) (controller, error) { return f, nil }

func (f *fake) power(context.Context) (reading, error) { return reading{state: f.state}, nil }

func (f *fake) requestPower(_ context.Context, target node.PowerState) error {
	f.state = target
	if target == node.SoftPowerOff {
		f.state = node.PowerOff
	}
	return nil
}

func (f *fake) bootDevice(context.Context) (string, bool, error) { return f.device, f.persistent, nil }

func (f *fake) setBootDevice(_ context.Context, device string, persistent bool) error {
	f.device, f.persistent = device, persistent
	return nil
}

func (f *fake) logout(context.Context) {}
