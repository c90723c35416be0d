package native

import (
	"context"

	"muster/api/client"
	"muster/internal/boot/media"
	"muster/internal/node"
	"muster/internal/platform/fault"
)

// MediaGate returns the reason, if there is one, that no node can be given this edit now.
type MediaGate func(context.Context, client.BootEdit) error

// check refuses an edit that is wrong for any node.
func (gate MediaGate) check(ctx context.Context, edit client.BootEdit) error {
	if edit == (client.BootEdit{}) {
		return nil
	}
	if edit.By != "" && edit.By != client.BootByPXE && edit.By != client.BootByMedia {
		return fault.Invalid.Errorf("a node cannot boot by %.64q; use %s or %s", edit.By, client.BootByPXE, client.BootByMedia)
	}
	return gate(ctx, edit)
}

// applyBootEdit needs a node whose objects are writable.
func applyBootEdit(edit client.BootEdit, n *node.Node) error {
	if edit == (client.BootEdit{}) {
		return nil
	}
	if edit.By == client.BootByMedia {
		n.Other["boot_interface"] = node.VirtualMedia
	}
	if edit.By == client.BootByPXE && n.UsesVirtualMedia() {
		delete(n.Other, "boot_interface")
	}
	usesDHCP := edit.By == client.BootByPXE || edit.IP == client.DHCP
	for key, value := range map[string]string{node.RamdiskIPKey: edit.IP, node.RamdiskGatewayKey: edit.Gateway, node.RamdiskDNSKey: edit.DNS} {
		if usesDHCP {
			delete(n.DriverInfo, key)
		}
		if value != "" && value != client.DHCP {
			n.DriverInfo[key] = value
		}
	}
	return media.CheckNode(*n)
}
