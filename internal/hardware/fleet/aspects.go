package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"muster/internal/hardware/inventory"
)

// aspect is one way in which servers of a model are expected to be alike.
type aspect struct {
	name  string                         // the key in Facts.Aspects
	label string                         // for summaries
	read  func(*inventory.Report) string // "" if the report does not know

	// recounted says that the first release read another value from the report. It is nil if that cannot be.
	recounted func(*inventory.Report) bool
}

const (
	memoryAspect  = "memory"
	modulesAspect = "memory_modules"
	disksAspect   = "disks"
	nicsAspect    = "nics"
	cardsAspect   = "cards"
)

var aspects = []aspect{
	{
		name:  "cpu_model",
		label: "CPU",
		read:  func(r *inventory.Report) string { return inventory.Known(r.Inventory.CPU.ModelName) },
	},
	{name: "cpu_count", label: "logical CPUs", read: func(r *inventory.Report) string { return countText(r.CPUCount()) }},
	{name: "numa_nodes", label: "NUMA nodes", read: func(r *inventory.Report) string { return countText(len(r.NUMA.Nodes())) }},
	{name: memoryAspect, label: "memory", read: memory},
	{name: modulesAspect, label: "memory modules", read: modules},
	{name: "memory_speed", label: "memory speed", read: (*inventory.Report).MemorySpeed},
	{name: disksAspect, label: "disks", read: disks, recounted: hasMisleadingDisks},
	{name: nicsAspect, label: "NICs", read: nics, recounted: func(r *inventory.Report) bool { return len(r.InternalLinks()) > 0 }},
	{name: "gpus", label: "GPUs", read: gpus},
	{name: cardsAspect, label: "cards", read: cards, recounted: hasConsole},
	{name: "bios", label: "BIOS", read: (*inventory.Report).BIOSVersion},
	{
		name:  "boot_mode",
		label: "boot mode",
		read: func(r *inventory.Report) string {
			return strings.ToLower(inventory.Known(r.Inventory.Boot.CurrentBootMode))
		},
	},
	{name: "bmc_firmware", label: "BMC firmware", read: (*inventory.Report).BMCFirmware},
	{name: "secure_boot", label: "Secure Boot", read: (*inventory.Report).SecureBoot},
	{name: "tpm", label: "TPM", read: func(r *inventory.Report) string { return r.Inventory.TPM.Describe() }},
}

func countText(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func memory(r *inventory.Report) string {
	if r.MemoryMB() == 0 {
		return ""
	}
	return inventory.InGiB(r.MemoryMB()) + " GiB"
}

// knownModules returns the memory modules if the report has all of them, each with its size.
func knownModules(r *inventory.Report) []inventory.Module {
	all := r.Modules()
	lacksSize := func(m inventory.Module) bool { return m.SizeMB == 0 }
	if !r.Complete(inventory.ListModules) || slices.ContainsFunc(all, lacksSize) {
		return nil
	}
	return all
}

func modules(r *inventory.Report) string {
	kinds := map[string]int{}
	for _, m := range knownModules(r) {
		kinds[inventory.InGiB(m.SizeMB)+" GiB"]++
	}
	if len(kinds) == 0 {
		return ""
	}
	return describeCounts(kinds)
}

// disks counts the disks by size and type. It leaves out the makers, as vendors fill one order from several.
func disks(r *inventory.Report) string {
	if r.Inventory.Disks == nil || !r.Complete(inventory.ListDisks) {
		return ""
	}
	kinds := map[string]int{}
	for _, disk := range r.Inventory.Volumes() {
		switch {
		case disk.IsSoftwareRAID():
		case disk.Size == 0:
			return ""
		case disk.RedfishPath != "": // A BMC does not always tell the type.
			kinds[inventory.Capacity(disk.Size)]++
		case disk.Rotational:
			kinds[inventory.Capacity(disk.Size)+" HDD"]++
		default:
			kinds[inventory.Capacity(disk.Size)+" SSD"]++
		}
	}
	return describeCounts(kinds)
}

// hasMisleadingDisks reports whether there are virtual drives, or distinct disks with the same identifiers.
func hasMisleadingDisks(r *inventory.Report) bool {
	seen := map[string]bool{}
	for _, disk := range r.Inventory.Volumes() {
		id := disk.WorldWideName() + inventory.Known(disk.Serial)
		if id != "" && seen[id] {
			return true
		}
		seen[id] = true
	}
	return slices.ContainsFunc(r.Inventory.Disks, func(d inventory.Disk) bool { return !d.IsReal() })
}

func nics(r *inventory.Report) string {
	if !r.Complete(inventory.ListInterfaces) {
		return ""
	}
	return countText(len(r.MACs()))
}

func gpus(r *inventory.Report) string {
	if r.Inventory.GPUs == nil || !r.Complete(inventory.ListGPUs) {
		return ""
	}
	kinds := map[string]int{}
	for _, gpu := range r.Inventory.GPUs {
		kinds[cmp.Or(inventory.Known(gpu.Model), "GPU")]++
	}
	return describeCounts(kinds)
}

// cardClasses are RAID and SAS controllers, InfiniBand and Fibre Channel.
var cardClasses = []string{"0104", "0107", "0207", "0c04", "0c06"}

func isCard(device inventory.PCIDevice) bool {
	return device.IsAccelerator() || device.HasClass(cardClasses...)
}

func cards(r *inventory.Report) string {
	if len(r.PCIDevices) == 0 || !r.Complete(inventory.ListPCIDevices) {
		return ""
	}
	kinds := map[string]int{}
	for _, device := range r.PCIDevices {
		if inventory.PCIID(device.Class) == "" { // old agents do not say
			return ""
		}
		if isCard(device) {
			kinds[device.Kind()+" "+device.Model()]++
		}
	}
	return describeCounts(kinds)
}

// hasConsole reports whether there is a display controller that is no GPU.
func hasConsole(r *inventory.Report) bool {
	return slices.ContainsFunc(r.PCIDevices, func(d inventory.PCIDevice) bool { return d.HasClass("03") && !d.IsGPU() })
}

// describeCounts writes counts as in "2 × 480 GB SSD + 4 × 8 TB HDD".
func describeCounts(kinds map[string]int) string {
	var items []string
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		items = append(items, fmt.Sprintf("%d × %s", kinds[kind], kind))
	}
	return cmp.Or(strings.Join(items, " + "), "none")
}
