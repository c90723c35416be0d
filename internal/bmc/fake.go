package bmc

import (
	"cmp"
	"context"

	"muster/internal/bmc/protocol"
	"muster/internal/config"
	"muster/internal/node"
)

// fake is the fake-hardware driver. It remembers what is asked of it, and no machine is touched.
type fake struct {
	state      node.PowerState
	device     string
	persistent bool
}

var fakeProperties = map[string]string{
	"force_persistent_boot_device": "Optional. It is read as for the other drivers, and has no effect, as there is no machine.",
}

func locateFake(n node.Node) (protocol.Endpoint, error) {
	return &fake{state: cmp.Or(n.PowerState, node.PowerOff), device: PXE}, nil
}

func (f *fake) Connect(context.Context, config.BMC) (protocol.Session, error) { return f, nil }

func (f *fake) Power(context.Context) (protocol.PowerReading, error) {
	return protocol.PowerReading{State: f.state}, nil
}

func (f *fake) RequestPower(_ context.Context, target node.PowerState) error {
	f.state = node.PowerOn
	if target == node.PowerOff || target == node.SoftPowerOff {
		f.state = node.PowerOff
	}
	return nil
}

func (f *fake) BootDevice(context.Context) (string, bool, error) { return f.device, f.persistent, nil }

func (f *fake) SetBootDevice(_ context.Context, device string, persistent bool) error {
	f.device = device
	f.persistent = persistent
	return nil
}

// Locator is unknown, as nothing keeps the light's state between sessions.
func (f *fake) Locator(context.Context) (node.LocatorState, error) { return node.LocatorUnknown, nil }

func (f *fake) SetLocator(context.Context, bool) error { return nil }

func (f *fake) Check(context.Context) (string, []protocol.Problem) { return "", nil }

func (f *fake) Logout(context.Context) {}
