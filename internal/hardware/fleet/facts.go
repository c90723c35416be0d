// Package fleet answers questions about all nodes at once: which are odd, and how they are cabled.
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

const (
	maxLinks      = 256
	maxFactLength = 200
)

// Facts is the part of a report that outliers and cabling need. It is stored beside
// the report, since reading 10,000 reports for each question would take minutes.
type Facts struct {
	Model   string            `json:"model,omitempty"`
	Aspects map[string]string `json:"aspects,omitempty"` // the known ones, by name
	Links   []Link            `json:"links,omitempty"`
}

// Server is a node with the facts of its newest report that the hooks passed.
type Server struct {
	UUID  string
	Label string // its name, or else its UUID
	Facts Facts
	// FromBMC says that the facts were read from its BMC, and not reported by a ramdisk.
	FromBMC bool
}

// aspect is one way in which servers of a model are expected to be alike.
type aspect struct {
	name  string                         // the key in Facts.Aspects
	label string                         // for summaries
	read  func(*inventory.Report) string // "" if the report does not know
}

var aspects = []aspect{
	{
		name:  "cpu_model",
		label: "CPU",
		read:  func(r *inventory.Report) string { return inventory.Known(r.Inventory.CPU.ModelName) },
	},
	{
		name:  "cpu_count",
		label: "logical CPUs",
		read:  func(r *inventory.Report) string { return countText(r.Inventory.CPU.Count) },
	},
	{name: "memory", label: "memory", read: memory},
	{name: "disks", label: "disks", read: disks},
	{name: "nics", label: "NICs", read: func(r *inventory.Report) string { return countText(len(r.MACs())) }},
	{name: "cards", label: "cards", read: cards},
	{name: "bios", label: "BIOS", read: (*inventory.Report).BIOSVersion},
	{
		name:  "boot_mode",
		label: "boot mode",
		read:  func(r *inventory.Report) string { return strings.ToLower(r.Inventory.Boot.CurrentBootMode) },
	},
}

// FactsOf condenses a report.
func FactsOf(r *inventory.Report) Facts {
	facts := Facts{Aspects: map[string]string{}, Links: linksOf(r)}
	if vendor := r.Inventory.SystemVendor; vendor.Model() != "" {
		facts.Model = printable(inventory.Known(vendor.Manufacturer) + " " + vendor.Model())
	}
	for _, a := range aspects {
		if value := printable(a.read(r)); value != "" {
			facts.Aspects[a.name] = value
		}
	}
	return facts
}

func printable(text string) string {
	return inventory.Excerpt(strings.Join(strings.Fields(text), " "), maxFactLength)
}

func countText(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func memory(r *inventory.Report) string {
	if r.Inventory.Memory.PhysicalMB == 0 {
		return ""
	}
	return inventory.InGiB(r.Inventory.Memory.PhysicalMB) + " GiB"
}

// disks counts the disks by size and type. It leaves out the makers, as vendors fill one order from several.
func disks(r *inventory.Report) string {
	if r.Inventory.Disks == nil {
		return ""
	}
	kinds := map[string]int{}
	for _, disk := range r.Inventory.Volumes() {
		switch {
		case disk.IsSoftwareRAID():
		case disk.Size == 0:
			return ""
		case disk.Rotational:
			kinds[inventory.Capacity(disk.Size)+" HDD"]++
		default:
			kinds[inventory.Capacity(disk.Size)+" SSD"]++
		}
	}
	return describeCounts(kinds)
}

// cardClasses are RAID and SAS controllers, InfiniBand, GPUs, Fibre Channel and accelerators.
var cardClasses = []string{"0104", "0107", "0207", "03", "0c04", "0c06", "12"}

func cards(r *inventory.Report) string {
	if len(r.PCIDevices) == 0 {
		return ""
	}
	kinds := map[string]int{}
	for _, device := range r.PCIDevices {
		class := inventory.PCIID(device.Class)
		if class == "" { // old agents do not say
			return ""
		}
		if slices.ContainsFunc(cardClasses, func(prefix string) bool { return strings.HasPrefix(class, prefix) }) {
			kinds[device.Kind()+" "+device.Model()]++
		}
	}
	return describeCounts(kinds)
}

// describeCounts writes counts as in "2 × 480 GB SSD + 4 × 8 TB HDD".
func describeCounts(kinds map[string]int) string {
	var items []string
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		items = append(items, fmt.Sprintf("%d × %s", kinds[kind], kind))
	}
	return cmp.Or(strings.Join(items, " + "), "none")
}
