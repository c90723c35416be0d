package processing

import (
	"context"
	"errors"
	"maps"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// wasBooted reports whether the hooks have passed a report from the node's ramdisk.
func wasBooted(ctx context.Context, db Store, nodeUUID string) (bool, error) {
	_, err := db.LastProcessed(ctx, nodeUUID, run.FromRamdisk)
	if errors.Is(err, fault.NotFound) {
		return false, nil
	}
	return err == nil, err
}

// keepProperties takes back what the hooks changed in the properties that a node had. A ramdisk
// sees what an operating system will, such as a RAID volume, so a BMC's view only fills its gaps.
func keepProperties(before, afterHooks node.Node) {
	maps.Copy(afterHooks.Properties, before.Clone().Properties)
}
