package tree

import (
	"cmp"
	"math"
	"strings"

	"muster/internal/hardware/inventory"
)

type memoryModule struct {
	resource
	DeviceLocator, MemoryDeviceType        text
	Manufacturer, PartNumber, SerialNumber text
	CapacityMiB, OperatingSpeedMhz         amount
	SizeMB                                 amount // iLO 4's name for the capacity
	Location                               location
}

func (w *walk) readMemory(system computerSystem) inventory.Memory {
	about := partsOf(inventory.ListModules)
	var memory inventory.Memory
	for _, m := range presentMembers[memoryModule](w, system.Memory, about) {
		slot := cmp.Or(known(m.DeviceLocator), m.Location.label(), m.id())
		w.checkHealth("memory", m.resource, slot)
		size := cmp.Or(m.CapacityMiB, m.SizeMB)
		if size.whole() == 0 {
			// An empty slot is not always called absent.
			if known(m.SerialNumber) != "" || !size.told && m.Status.State == "Enabled" {
				w.noteUnread(about, m.path, "the BMC does not tell its size")
			}
			continue
		}
		memory.PhysicalMB += size.whole()
		memory.Modules = append(memory.Modules, inventory.MemoryModule{
			Slot:         slot,
			SizeMB:       size.whole(),
			SpeedMTs:     int(m.OperatingSpeedMhz.whole()), // BMCs give megatransfers, despite the name
			Type:         strings.TrimSuffix(known(m.MemoryDeviceType), "_SDRAM"),
			Manufacturer: known(m.Manufacturer),
			PartNumber:   known(m.PartNumber),
			Serial:       known(m.SerialNumber),
			RedfishPath:  m.path,
		})
	}

	summaryMB := int64(math.Round(system.MemorySummary.TotalSystemMemoryGiB.value * 1024))
	complete := w.isComplete(inventory.ListModules)
	switch {
	case complete && memory.PhysicalMB > 0:
	case complete, agreesWithModules(summaryMB, memory):
		memory.PhysicalMB = summaryMB
	default:
		memory.PhysicalMB = 0
	}
	return memory
}

// agreesWithModules reports whether a summary is the modules that were read, plus whole GiB for the others.
// Some summaries are rounded. If such a one stood in for the sum, it would look like a change.
func agreesWithModules(summaryMB int64, read inventory.Memory) bool {
	rest := summaryMB - read.PhysicalMB
	return len(read.Modules) > 0 && rest >= 0 && rest%1024 == 0
}
