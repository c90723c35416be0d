package inventory

import (
	"cmp"
	"fmt"
	"strings"
)

// partChanges are the changes to disks, NICs or GPUs, with the PCI devices that came or went with them.
type partChanges struct {
	changes  []Change
	firmware []Change // of the parts that stayed
	cards    []card
}

// slotsByAction returns the PCI slots of the report in which a removed or an added part is found.
func slotsByAction(before, after *Report) map[Action]map[string]string {
	return map[Action]map[string]string{Removed: before.Slots(), Added: after.Slots()}
}

// volume is a disk with its identifiers in comparable form. Unknown ones are empty.
type volume struct {
	Disk
	wwn     string
	serial  string
	model   string
	hasTwin bool // another disk has the same serial, or else the same WWN
}

func volumesOf(i Inventory) []volume {
	var volumes []volume
	disks := i.Volumes()
	label := func(d Disk) string { return cmp.Or(Known(d.Serial), d.WorldWideName()) }
	disksByLabel := map[string]int{}
	for _, d := range disks {
		disksByLabel[label(d)]++
	}
	for _, d := range disks {
		v := volume{
			hasTwin: label(d) != "" && disksByLabel[label(d)] > 1,
			Disk:    d,
			wwn:     d.WorldWideName(),
			serial:  normalize(Known(d.Serial)),
			model:   normalize(strings.ReplaceAll(Known(d.Model), "_", " ")),
		}
		// Some ramdisks give the WWN as the serial, and others the one on the label.
		if v.serial != "" && strings.TrimPrefix(v.wwn, "0x") == v.serial {
			v.serial = ""
		}
		volumes = append(volumes, v)
	}
	return volumes
}

func (v volume) id() string {
	id := cmp.Or(Known(v.Serial), v.wwn, v.RedfishPath, v.Name, v.ByPath, "without a name")
	if v.hasTwin {
		return joinNonEmpty(" at ", id, strings.TrimPrefix(v.place(), "/dev/disk/by-path/"))
	}
	return id
}

// NewDisks returns the disks that an earlier inventory does not have.
func (i Inventory) NewDisks(earlier Inventory) []Disk {
	var disks []Disk
	for _, v := range matchVolumes(volumesOf(earlier), volumesOf(i)).added {
		disks = append(disks, v.Disk)
	}
	return disks
}

func diffDisks(before, after *Report) (result partChanges) {
	if before.Inventory.Disks == nil || after.Inventory.Disks == nil {
		return result // not listed, which is not the same as none
	}
	m := matchVolumes(volumesOf(before.Inventory), volumesOf(after.Inventory))
	slots := slotsByAction(before, after)
	for action, v := range m.unpaired {
		c := addedOrRemoved(PartDisk, action, "disk", v.id(), joinNonEmpty(", ", Known(v.Model), Capacity(v.Size)))
		// A drive without a size held nothing, and software RAID is no hardware.
		c.Lost = c.Lost && !v.IsSoftwareRAID() && v.Size > 0
		result.changes = append(result.changes, c.inSlot(slots[action][v.PCIAddress]))
		if strings.HasPrefix(v.Name, "/dev/nvme") || v.isOn("nvme") {
			result.cards = append(result.cards, card{action: action, identifier: nvmeController})
		}
	}
	for _, pair := range m.pairs {
		old := pair.old
		now := pair.now
		if knownAndDifferent(old.Size, now.Size) {
			result.changes = append(result.changes, resized(old, now))
		}
		if knownAndDifferent(old.serial, now.serial) {
			result.changes = append(result.changes, textChange(PartDisk, old.id(), "serial of disk", old.Serial, now.Serial)...)
			continue
		}
		result.firmware = append(result.firmware, textChange(PartFirmware, old.id(), "firmware of disk "+old.id(), old.Firmware, now.Firmware)...)
	}
	sortChanges(result.firmware)
	sortChanges(result.changes)
	return result
}

// matchVolumes pairs the disks of two reports, from the strictest test to the loosest.
func matchVolumes(before, after []volume) *matching[volume] {
	idsDiffer := func(a, b volume) bool {
		return knownAndDifferent(a.wwn, b.wwn) || knownAndDifferent(a.serial, b.serial)
	}
	anythingDiffers := func(a, b volume) bool {
		return idsDiffer(a, b) || knownAndDifferent(a.Size, b.Size) || knownAndDifferent(a.model, b.model)
	}
	fingerprint := func(v volume) string { return fmt.Sprint(v.wwn, "/", v.serial, "/", v.model, "/", v.Size) }

	m := &matching[volume]{removed: before, added: after}
	m.pairBy(func(v volume) string { return fingerprint(v) + v.place() + v.Name }, nil)
	m.pairBy(func(v volume) string { return fingerprint(v) + v.place() }, nil)
	m.pairBy(fingerprint, nil)
	m.pairBy(func(v volume) string { return v.wwn }, idsDiffer)
	m.pairBy(func(v volume) string { return v.serial }, idsDiffer)
	m.pairBy(func(v volume) string { return v.wwn }, nil)
	m.pairBy(func(v volume) string { return normalize(Known(v.Serial)) }, func(a, b volume) bool { return knownAndDifferent(a.Size, b.Size) })
	// What is left has no identifier that both reports know.
	m.pairBy(func(v volume) string { return cmp.Or(v.ByPath, v.RedfishPath) }, anythingDiffers)
	m.pairBy(sameKey, anythingDiffers)
	m.pairBy(func(v volume) string { return cmp.Or(v.ByPath, v.RedfishPath) }, idsDiffer)
	return m
}

func resized(old, now volume) Change {
	from := Capacity(old.Size)
	to := Capacity(now.Size)
	if from == to {
		from = fmt.Sprint(old.Size)
		to = fmt.Sprint(now.Size, " bytes")
	}
	return Change{
		Part:    PartDisk,
		ID:      old.id(),
		Action:  Changed,
		Before:  old.Size,
		After:   now.Size,
		Lost:    now.Size < old.Size,
		Summary: fmt.Sprintf("disk %s %s → %s", old.id(), from, to),
	}
}
