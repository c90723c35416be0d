package builtin

import (
	"context"

	"muster/internal/bmc"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

// keptBootDeviceKey, in driver_internal_info, holds a persistent boot device that the BMC
// takes for one boot only, as Lenovo's does. It is set again before each power-on.
const keptBootDeviceKey = "persistent_boot_device"

func keptBootDevice(n node.Node) string {
	device, _ := n.DriverInternalInfo[keptBootDeviceKey].(string)
	return device
}

// setBootDevice sets the boot device, and keeps it with the node if it is to persist and the BMC cannot do that.
func (r *Registry) setBootDevice(ctx context.Context, conn *bmc.Conn, n node.Node, device string, persistent bool) error {
	if err := conn.SetBootDevice(ctx, device, persistent); err != nil {
		return err
	}
	toKeep := ""
	if persistent {
		_, bmcKeepsIt, err := conn.BootDevice(ctx)
		if err != nil {
			return err
		}
		if !bmcKeepsIt {
			toKeep = device
		}
	}
	return r.keepBootDevice(ctx, n, toKeep)
}

// keepBootDevice stores the device to set before each power-on, or "" for none.
func (r *Registry) keepBootDevice(ctx context.Context, n node.Node, toKeep string) error {
	if toKeep == keptBootDevice(n) {
		return nil
	}
	_, err := r.Store.UpdateNode(ctx, n.UUID, func(n *node.Node) error {
		n.DriverInternalInfo = jsondoc.CloneObject(n.DriverInternalInfo)
		delete(n.DriverInternalInfo, keptBootDeviceKey)
		if toKeep != "" {
			n.DriverInternalInfo[keptBootDeviceKey] = toKeep
		}
		return nil
	})
	return err
}

// renewBootDevice sets the kept boot device for the next boot, unless the machine is on or has one already.
func renewBootDevice(ctx context.Context, conn *bmc.Conn, n node.Node) error {
	if keptBootDevice(n) == "" {
		return nil
	}
	power, err := conn.Power(ctx)
	if err != nil {
		return err
	}
	if power == node.PowerOn {
		return nil
	}
	return setKeptBootDevice(ctx, conn, n)
}

// setKeptBootDevice sets the kept boot device, if there is one, unless the next boot has a device already.
func setKeptBootDevice(ctx context.Context, conn *bmc.Conn, n node.Node) error {
	kept := keptBootDevice(n)
	if kept == "" {
		return nil
	}
	device, _, err := conn.BootDevice(ctx)
	if err != nil {
		return err
	}
	if device != "" {
		return nil
	}
	return conn.SetBootDevice(ctx, kept, false)
}
