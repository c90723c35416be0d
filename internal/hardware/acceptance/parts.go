package acceptance

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/maruel/natural"

	"muster/internal/hardware/acceptance/amount"
	"muster/internal/hardware/inventory"
	"muster/internal/node/finding"
)

// partKind is what differs between the lists of parts in a file.
type partKind struct {
	section string
	noun    string
	keys    []string // of a line
	size    amount.Scale
	speed   amount.Scale
	// seenAlike says that a BMC and a ramdisk agree on the number and the sizes of these parts.
	seenAlike bool

	missing, extra, different, misplaced, slow finding.Check

	sizeText, speedText func(int64) string
}

var (
	moduleKind = &partKind{
		section: memorySection, noun: "memory module", keys: []string{"count", "slots", "size", "type", "speed", "model"},
		size: amount.MemorySize, speed: amount.MemorySpeed, seenAlike: true,
		missing: MissingMemory, extra: ExtraMemory, different: DifferentMemory, misplaced: MisplacedMemory, slow: SlowMemory,
		sizeText: memoryText, speedText: func(speed int64) string { return strconv.FormatInt(speed, 10) + " MT/s" },
	}
	diskKind = &partKind{
		section: disksSection, noun: "disk", keys: []string{"count", "slots", "size", "type", "model"},
		size:    amount.DiskSize,
		missing: MissingDisk, extra: ExtraDisk, different: DifferentDisk, misplaced: MisplacedDisk,
		sizeText: diskSizeText,
	}
	nicKind = &partKind{
		section: nicsSection, noun: "NIC", keys: []string{"count", "speed", "model"},
		speed:   amount.LinkSpeed,
		missing: MissingNIC, extra: ExtraNIC, different: DifferentNIC, slow: SlowLink,
		speedText: linkSpeedText,
	}
	gpuKind = &partKind{
		section: gpusSection, noun: "GPU", keys: []string{"count", "slots", "model"},
		missing: MissingGPU, extra: ExtraGPU, different: DifferentGPU, misplaced: MisplacedGPU,
	}
)

func memoryText(mebibytes int64) string {
	if mebibytes%1024 != 0 {
		return strconv.FormatInt(mebibytes, 10) + " MiB"
	}
	return strconv.FormatInt(mebibytes>>10, 10) + " GiB"
}

// diskSizeText is the size on a drive's label, unless that is rounded too far to be read back.
func diskSizeText(bytes int64) string {
	const roundedCloselyFrom = 50e9
	switch {
	case bytes >= roundedCloselyFrom:
		return inventory.Capacity(bytes)
	case bytes >= 1e8:
		return strconv.FormatInt(bytes/1e6, 10) + " MB"
	}
	return strconv.FormatInt(bytes, 10) + " bytes"
}

func linkSpeedText(mbps int64) string {
	if mbps >= 1000 && mbps%100 == 0 {
		return strconv.FormatFloat(float64(mbps)/1000, 'f', -1, 64) + " Gb/s"
	}
	return strconv.FormatInt(mbps, 10) + " Mb/s"
}

// part is a module, a disk, a NIC or a GPU, as lines are compared with it.
type part struct {
	Part
	name        string // of a NIC
	words       []string
	pciID       string
	size, speed int64
	typ, bus    string

	link         Link
	speedIsLimit bool
	// unplugged says that a cabling plan has found its link down, which is all that there is to say of its speed.
	unplugged bool
}

// partList is the parts of one kind, in an order that does not depend on the report's.
type partList struct {
	kind     *partKind
	parts    []*part
	measured bool
	fromBMC  bool
}

func partsOf[T any](kind *partKind, list List[T], convert func(T) part) partList {
	l := partList{kind: kind, measured: list.Measured, fromBMC: list.FromBMC}
	for _, item := range list.Items {
		p := convert(item)
		p.words = wordsOf(p.Maker + " " + p.Model)
		l.parts = append(l.parts, &p)
	}
	slices.SortFunc(l.parts, func(a, b *part) int {
		return cmp.Or(
			natural.Compare(a.Slot, b.Slot), cmp.Compare(a.Slot, b.Slot), cmp.Compare(a.Serial, b.Serial),
			cmp.Compare(a.size, b.size), cmp.Compare(a.speed, b.speed), cmp.Compare(a.Model, b.Model), cmp.Compare(a.pciID, b.pciID),
			cmp.Compare(a.typ, b.typ), cmp.Compare(a.bus, b.bus), cmp.Compare(a.Maker, b.Maker), cmp.Compare(a.Firmware, b.Firmware),
		)
	})
	return l
}

// partLists returns each kind of part. unplugged has the MACs of the NICs whose planned cable has no link.
func (h Hardware) partLists(unplugged []string) map[*partKind]partList {
	return map[*partKind]partList{
		moduleKind: partsOf(moduleKind, h.Modules, func(m Module) part {
			return part{Part: m.Part, size: m.SizeMB, speed: int64(m.SpeedMTs), typ: m.Type}
		}),
		diskKind: partsOf(diskKind, h.Disks, func(d Disk) part {
			p := part{Part: d.Part, size: d.Bytes, typ: d.Type, bus: d.Bus}
			if p.bus == "" && !h.Disks.FromBMC {
				p.bus = notNVMe
			}
			return p
		}),
		nicKind: partsOf(nicKind, h.NICs, func(n NIC) part {
			p := part{Part: n.Part, name: n.Name, pciID: n.PCIID, speed: int64(n.SpeedMbps), link: n.Link, speedIsLimit: n.SpeedIsLimit}
			p.Serial = n.MAC
			p.unplugged = slices.Contains(unplugged, n.MAC)
			return p
		}),
		gpuKind: partsOf(gpuKind, h.GPUs, func(g GPU) part { return part{Part: g.Part, pciID: g.PCIID} }),
	}
}

// notNVMe is all that an older ramdisk tells of most disks' bus.
const notNVMe = "not nvme"

// label names a part for an operator.
func (k *partKind) label(p *part) string { return k.named(cmp.Or(p.name, p.Slot, p.Serial)) }

// named puts the noun before a name, unless that has it already, as GPU3 does.
func (k *partKind) named(name string) string {
	if k == gpuKind && strings.HasPrefix(name, k.noun) {
		return name
	}
	return joinKnown(" ", k.noun, name)
}

// describe says what a part is, without what tells it from others like it.
func (k *partKind) describe(p *part) string {
	var size, speed string
	if p.size > 0 {
		size = k.sizeText(p.size)
	}
	if p.speed > 0 {
		speed = k.speedText(p.speed)
	}
	model := joinKnown(" ", p.Model, p.pciID)
	return cmp.Or(joinKnown(", ", joinKnown(" ", size, typeText(p.typ), speed), model), "a "+k.noun)
}

func typeText(typ string) string { return strings.ReplaceAll(strings.ToUpper(typ), "NVME", "NVMe") }

func joinKnown(separator string, texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), separator)
}
