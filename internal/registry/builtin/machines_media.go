package builtin

import (
	"context"
	"fmt"

	"muster/internal/bmc"
	"muster/internal/node"
)

// BootsByMedia implements registry.Starts.
func (r *Registry) BootsByMedia(n node.Node) bool { return n.UsesVirtualMedia() }

// PrepareMediaBoot ensures that the machine is off, inserts the ISO, and sets the machine to boot from it once.
func (r *Registry) PrepareMediaBoot(ctx context.Context, n node.Node, url string) (slot string, err error) {
	err = r.withBMC(ctx, n, func(conn *bmc.Conn) error {
		if err := r.ensureOff(ctx, conn, n); err != nil {
			return err
		}
		if slot, err = conn.InsertMedia(ctx, url); err != nil {
			return err
		}
		if err := conn.BootFromMedia(ctx); err != nil {
			return fmt.Errorf("setting the boot device: %w", err)
		}
		return r.keepBootDevice(ctx, n, "") // Otherwise Boot might set that one again.
	})
	return slot, err
}

// EjectMedia implements registry.Machines.
func (r *Registry) EjectMedia(ctx context.Context, n node.Node, files []string) (held bool, err error) {
	err = r.withBMC(ctx, n, func(conn *bmc.Conn) (err error) {
		held, err = conn.EjectMedia(ctx, files)
		return err
	})
	return held, retryingNonsense(err)
}
