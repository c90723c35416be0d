package hooks

import (
	"strings"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/jsondoc"
	"muster/internal/processing/roothint"
)

// raidDevice makes the one disk that is new since the previous inspection the root
// device. Inspect, create the RAID volume, and inspect again.
var raidDevice = hook{name: "raid-device", step: hintNewDisk}

func hintNewDisk(r *run) error {
	if r.previous == nil || rootHints(r) != nil {
		return nil
	}
	// Ramdisks differ in where they take a serial from, so the WWN also shows that a disk is old.
	oldSerials, oldWWNs := map[string]bool{"": true}, map[string]bool{}
	for _, disk := range r.previous.Disks {
		oldSerials[strings.ToLower(inventory.Known(disk.Serial))] = true
		oldWWNs[disk.WorldWideName()] = disk.WorldWideName() != ""
	}
	var added []string
	for _, disk := range r.inventory.Volumes() {
		if serial := inventory.Known(disk.Serial); !oldSerials[strings.ToLower(serial)] && !oldWWNs[disk.WorldWideName()] {
			added = append(added, serial)
		}
	}
	switch {
	case len(added) > 1:
		r.warnings.Addf("no root device was chosen: %d disks are new since the previous inspection", len(added))
	case len(added) == 1 && plain(added[0]) != added[0]:
		r.warnings.Addf("no root device was chosen: the new disk's serial %q is not plain text", plain(added[0]))
	case len(added) == 1:
		r.node.Properties["root_device"] = jsondoc.Object{"serial": roothint.Exactly(added[0])}
	}
	return nil
}
