package hooks

import (
	"slices"
	"strings"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/jsondoc"
	"muster/internal/processing/roothint"
)

// raidDevice makes the one disk that is new since the previous inspection the root
// device. Inspect, create the RAID volume, and inspect again.
var raidDevice = hook{name: "raid-device", step: hintNewDisk}

func hintNewDisk(s *state) error {
	// A BMC shows the drives, and not the volume that is made of them.
	if s.fromBMC || s.previous == nil || !s.report.Complete(inventory.ListDisks) || rootHints(s) != nil {
		return nil
	}
	var added []inventory.Disk
	for _, disk := range s.inventory.NewDisks(*s.previous) {
		if inventory.Known(disk.Serial) != "" {
			added = append(added, disk)
		}
	}
	if len(added) > 1 {
		s.warnings.Addf("no root device was chosen: %d disks are new since the previous inspection", len(added))
	}
	if len(added) != 1 {
		return nil
	}
	serial := inventory.Known(added[0].Serial)
	hasSameSerial := func(d inventory.Disk) bool {
		return d != added[0] && strings.EqualFold(inventory.Known(d.Serial), serial)
	}
	switch {
	case printable(serial) != serial:
		s.warnings.Addf("no root device was chosen: the new disk's serial %q is not plain text", printable(serial))
	case slices.ContainsFunc(s.inventory.Volumes(), hasSameSerial):
		s.warnings.Addf("no root device was chosen: an older disk also has the new disk's serial %q", serial)
	default:
		s.node.Properties["root_device"] = jsondoc.Object{"serial": roothint.Exactly(serial)}
	}
	return nil
}
