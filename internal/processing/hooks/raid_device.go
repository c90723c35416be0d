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

func hintNewDisk(s *state) error {
	// A BMC shows the drives, and not the volume that is made of them.
	if s.fromBMC || s.previous == nil || rootHints(s) != nil {
		return nil
	}
	// Ramdisks differ in where they take a serial from, so the WWN also shows that a disk is old.
	oldSerials := map[string]bool{}
	oldWWNs := map[string]bool{}
	for _, disk := range s.previous.Disks {
		oldSerials[strings.ToLower(inventory.Known(disk.Serial))] = true
		if wwn := disk.WorldWideName(); wwn != "" {
			oldWWNs[wwn] = true
		}
	}
	var added []string
	for _, disk := range s.inventory.Volumes() {
		serial := inventory.Known(disk.Serial)
		isOld := oldSerials[strings.ToLower(serial)] || oldWWNs[disk.WorldWideName()]
		if serial != "" && !isOld {
			added = append(added, serial)
		}
	}
	switch {
	case len(added) > 1:
		s.warnings.Addf("no root device was chosen: %d disks are new since the previous inspection", len(added))
	case len(added) == 1 && printable(added[0]) != added[0]:
		s.warnings.Addf("no root device was chosen: the new disk's serial %q is not plain text", printable(added[0]))
	case len(added) == 1:
		s.node.Properties["root_device"] = jsondoc.Object{"serial": roothint.Exactly(added[0])}
	}
	return nil
}
