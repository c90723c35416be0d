package inventory

import (
	"cmp"
	"fmt"
	"strings"
)

// partChanges are the changes to disks or to NICs, with the PCI devices that came or went with them.
type partChanges struct {
	changes []Change
	cards   []card
}

// volume is a disk with its identifiers in comparable form. Unknown ones are empty.
type volume struct {
	Disk
	wwn, serial, model string
}

func volumesOf(i Inventory) []volume {
	var volumes []volume
	for _, d := range i.Volumes() {
		v := volume{Disk: d, wwn: d.WorldWideName(), serial: fold(Known(d.Serial)), model: fold(strings.ReplaceAll(Known(d.Model), "_", " "))}
		// Some ramdisks give the WWN as the serial, and others the one on the label.
		if v.serial != "" && strings.TrimPrefix(v.wwn, "0x") == v.serial {
			v.serial = ""
		}
		volumes = append(volumes, v)
	}
	return volumes
}

func (v volume) id() string {
	return cmp.Or(Known(v.Serial), v.wwn, v.Name, v.ByPath, "without a name")
}

func diffDisks(before, after *Report) (result partChanges) {
	if before.Inventory.Disks == nil || after.Inventory.Disks == nil {
		return result // not listed, which is not the same as none
	}
	m := matchVolumes(volumesOf(before.Inventory), volumesOf(after.Inventory))
	for action, v := range m.unpaired {
		c := presence(PartDisk, action, "disk", v.id(), words(", ", Known(v.Model), Capacity(v.Size)))
		// A BMC's virtual media and an empty card reader come and go, and have no size.
		c.Lost = c.Lost && !v.IsSoftwareRAID() && v.Size > 0
		result.changes = append(result.changes, c)
		if strings.HasPrefix(v.Name, "/dev/nvme") || v.Transport == "nvme" {
			result.cards = append(result.cards, card{action, nvmeController})
		}
	}
	for _, pair := range m.pairs {
		old, now := pair[0], pair[1]
		if contradict(old.Size, now.Size) {
			result.changes = append(result.changes, resized(old, now))
		}
		if contradict(old.serial, now.serial) {
			result.changes = append(result.changes, textChange(PartDisk, old.id(), "serial of disk", old.Serial, now.Serial)...)
		}
	}
	sorted(result.changes)
	return result
}

func matchVolumes(before, after []volume) *matching[volume] {
	isOther := func(a, b volume) bool { return contradict(a.wwn, b.wwn) || contradict(a.serial, b.serial) }
	isUnlike := func(a, b volume) bool {
		return isOther(a, b) || contradict(a.Size, b.Size) || contradict(a.model, b.model)
	}
	looks := func(v volume) string { return fmt.Sprint(v.wwn, "/", v.serial, "/", v.model, "/", v.Size) }

	m := &matching[volume]{removed: before, added: after}
	m.by(func(v volume) string { return looks(v) + v.ByPath + v.Name }, nil)
	m.by(looks, nil)
	m.by(func(v volume) string { return v.wwn }, isOther)
	m.by(func(v volume) string { return v.serial }, isOther)
	m.by(func(v volume) string { return v.wwn }, nil)
	m.by(func(v volume) string { return fold(Known(v.Serial)) }, func(a, b volume) bool { return contradict(a.Size, b.Size) })
	// What is left has no identifier that both reports know.
	m.by(func(v volume) string { return v.ByPath }, isUnlike)
	m.by(anything, isUnlike)
	m.by(func(v volume) string { return v.ByPath }, isOther)
	return m
}

func resized(old, now volume) Change {
	from, to := Capacity(old.Size), Capacity(now.Size)
	if from == to {
		from, to = fmt.Sprint(old.Size), fmt.Sprint(now.Size, " bytes")
	}
	return Change{
		Part: PartDisk, ID: old.id(), Action: Changed, Before: old.Size, After: now.Size, Lost: now.Size < old.Size,
		Summary: fmt.Sprintf("disk %s %s → %s", old.id(), from, to),
	}
}
