package acceptance

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/hardware/acceptance/version"
)

// FilledFrom returns the hardware with what its report did not measure as an earlier one had it.
// Nothing carries over from a server with another serial.
func (h Hardware) FilledFrom(earlier Hardware) Hardware {
	if h.Serial != "" && earlier.Serial != "" && !strings.EqualFold(h.Serial, earlier.Serial) {
		return h
	}
	filled := h.withValuesFrom(earlier)
	filled.Modules = fillList(h.Modules.refreshing(earlier.Modules, Module.identity), earlier.Modules)
	filled.Disks = fillList(h.Disks.refreshing(earlier.Disks, Disk.identity), earlier.Disks)
	filled.NICs = fillList(h.NICs.refreshing(earlier.NICs, NIC.identity), earlier.NICs)
	filled.GPUs = fillList(h.GPUs.refreshing(earlier.GPUs, GPU.identity), earlier.GPUs)
	return filled.withoutStaleMemory(h, earlier)
}

// Combine joins what a node's two sources measured. Either may be nil. The newer counts for what both see alike.
// The ramdisk counts for disks, NICs and GPUs, as a BMC shows the drives behind a RAID volume and misses some cards.
func Combine(ramdisk, bmc *Hardware, bmcIsNewer bool) Hardware {
	if ramdisk == nil || bmc == nil {
		return *cmp.Or(ramdisk, bmc, &Hardware{})
	}
	newer, older := *ramdisk, *bmc
	if bmcIsNewer {
		newer, older = older, newer
	}
	h := newer.withValuesFrom(older)
	h.Modules = fillList(newer.Modules, older.Modules)
	h.Disks = fillList(ramdisk.Disks, bmc.Disks)
	h.NICs = fillList(ramdisk.NICs, bmc.NICs)
	h.GPUs = fillList(withGPUNames(ramdisk.GPUs, bmc.GPUs), bmc.GPUs)
	h.NICs.Items = withAliases(h.NICs.Items, slices.Concat(ramdisk.NICs.Items, bmc.NICs.Items))

	// Where they do not contradict each other, the wording stays the same whichever was last.
	if ramdisk.CPU.Model != "" && ramdisk.CPU.Threads == h.CPU.Threads {
		h.CPU.Model = ramdisk.CPU.Model
		h.CPU.FromBMC = false
	}
	if strings.HasPrefix(bmc.BIOS, ramdisk.BIOS+" ") { // SMBIOS has only U46 of "U46 v2.80".
		h.BIOS = bmc.BIOS
	}
	if version.Parse(ramdisk.BMCFirmware).Abbreviates(version.Parse(bmc.BMCFirmware)) {
		h.BMCFirmware = bmc.BMCFirmware
	}
	return h.withoutStaleMemory(newer, older)
}

// withValuesFrom fills in the values that are not lists.
func (h Hardware) withValuesFrom(other Hardware) Hardware {
	h.Maker = cmp.Or(h.Maker, other.Maker)
	h.Model = cmp.Or(h.Model, other.Model)
	h.Serial = cmp.Or(h.Serial, other.Serial)
	h.BIOS = cmp.Or(h.BIOS, other.BIOS)
	h.BMCFirmware = cmp.Or(h.BMCFirmware, other.BMCFirmware)
	h.BMCMAC = cmp.Or(h.BMCMAC, other.BMCMAC)
	h.MemoryMB = cmp.Or(h.MemoryMB, other.MemoryMB)
	h.CPU.Sockets = cmp.Or(h.CPU.Sockets, other.CPU.Sockets)
	h.CPU.Threads = cmp.Or(h.CPU.Threads, other.CPU.Threads)
	if h.CPU.Model == "" {
		h.CPU.Model = other.CPU.Model
		h.CPU.FromBMC = other.CPU.FromBMC
	}
	return h
}

// withoutStaleMemory drops an older list of modules if the total has changed since.
func (h Hardware) withoutStaleMemory(newer, older Hardware) Hardware {
	if !newer.Modules.Measured && newer.MemoryMB != 0 && older.MemoryMB != 0 && newer.MemoryMB != older.MemoryMB {
		h.Modules = newer.Modules
	}
	return h
}

// fillable is a part that can take what it lacks from another reading of itself.
type fillable[T any] interface {
	identity() string // "" if nothing tells it from the others
	filledFrom(T) T
}

// fillList prefers the first list unless only the other is whole, and fills the gaps of each part from the list not taken.
func fillList[T fillable[T]](preferred, other List[T]) List[T] {
	if !preferred.Measured && (other.Measured || len(preferred.Items) == 0) {
		preferred, other = other, preferred
	}
	others := byIdentity(other.Items, T.identity)
	preferred.Items = slices.Clone(preferred.Items)
	for i, item := range preferred.Items {
		if same, has := others[item.identity()]; has {
			preferred.Items[i] = item.filledFrom(same)
		}
	}
	return preferred
}

// refreshing completes a list that could be read only in part with the other parts of an earlier, whole one.
func (l List[T]) refreshing(earlier List[T], identity func(T) string) List[T] {
	if l.Measured || !earlier.Measured {
		return l
	}
	read := byIdentity(l.Items, identity)
	earlier.Items = slices.Clone(earlier.Items)
	for i, item := range earlier.Items {
		if now, has := read[identity(item)]; has {
			earlier.Items[i] = now
		}
	}
	return earlier
}

// byIdentity leaves out parts that have none, or share one.
func byIdentity[T any](items []T, identity func(T) string) map[string]T {
	found := make(map[string]T, len(items))
	ambiguous := []string{""}
	for _, item := range items {
		id := identity(item)
		if _, isRepeated := found[id]; isRepeated {
			ambiguous = append(ambiguous, id)
		}
		found[id] = item
	}
	for _, id := range ambiguous {
		delete(found, id)
	}
	return found
}

func (p Part) identity() string { return p.Serial }

func (n NIC) identity() string { return n.MAC }

func (p Part) filled(other Part) Part {
	return Part{
		Slot:     cmp.Or(p.Slot, other.Slot),
		Maker:    cmp.Or(p.Maker, other.Maker),
		Model:    cmp.Or(p.Model, other.Model),
		Serial:   cmp.Or(p.Serial, other.Serial),
		Firmware: cmp.Or(p.Firmware, other.Firmware),
	}
}

func (m Module) filledFrom(other Module) Module {
	m.Part = m.filled(other.Part)
	m.SpeedMTs = cmp.Or(m.SpeedMTs, other.SpeedMTs)
	m.Type = cmp.Or(m.Type, other.Type)
	return m
}

func (d Disk) filledFrom(other Disk) Disk {
	d.Part = d.filled(other.Part)
	d.Type = cmp.Or(d.Type, other.Type)
	d.Bus = cmp.Or(d.Bus, other.Bus)
	return d
}

func (g GPU) filledFrom(other GPU) GPU {
	g.Part = g.filled(other.Part)
	g.PCIID = cmp.Or(g.PCIID, other.PCIID)
	return g
}

func (n NIC) filledFrom(other NIC) NIC {
	n.Part = n.filled(other.Part)
	n.SlotPort = cmp.Or(n.SlotPort, other.SlotPort)
	n.PCIID = cmp.Or(n.PCIID, other.PCIID)
	n.Link = cmp.Or(n.Link, other.Link)
	if n.Link != Up || other.Link != Up {
		return n
	}
	if n.SpeedMbps == 0 {
		n.SpeedMbps = other.SpeedMbps
		n.SpeedIsLimit = other.SpeedIsLimit
	}
	if !n.Neighbour.isHeard() && !n.Silent {
		n.Neighbour = other.Neighbour
		n.Silent = other.Silent
	}
	return n
}

// withAliases lets a cabling plan use either source's name for a NIC.
func withAliases(nics, readings []NIC) []NIC {
	for i := range nics {
		for _, reading := range readings {
			if reading.MAC == nics[i].MAC {
				nics[i].addAliases(reading.Name)
			}
		}
	}
	return nics
}

// withGPUNames gives a ramdisk's GPUs, of which it knows only the PCI IDs, the name that the BMC has for them all.
func withGPUNames(ramdisk, bmc List[GPU]) List[GPU] {
	name := shared(bmc.Items, func(g GPU) string { return g.Model })
	id := shared(bmc.Items, func(g GPU) string { return g.PCIID })
	if id == "" && len(ramdisk.Items) == len(bmc.Items) {
		id = shared(ramdisk.Items, func(g GPU) string { return g.PCIID })
	}
	ramdisk.Items = slices.Clone(ramdisk.Items)
	for i, gpu := range ramdisk.Items {
		if id != "" && gpu.PCIID == id {
			ramdisk.Items[i].Model = cmp.Or(gpu.Model, name)
		}
	}
	return ramdisk
}
