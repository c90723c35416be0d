package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

func (rows *labelledRows) addHardware(report *inventory.Report, source run.Source) {
	inv := report.Inventory
	vendor := inv.SystemVendor
	rows.add("Model", strings.TrimSpace(vendor.Manufacturer+" "+vendor.ProductName))
	rows.add("Serial", vendor.SerialNumber)
	rows.add("Firmware", joined(strings.TrimSpace(vendor.Firmware.Vendor+" "+vendor.Firmware.Version), inv.Boot.CurrentBootMode))
	rows.addSecurity(inv)
	rows.add("CPU", cmp.Or(describeCPU(inv.CPU), "unknown"))
	rows.add("NUMA", describe(report.NUMA.Nodes(), describeNUMANode)...)
	rows.add("Memory", describeMemory(inv.Memory))
	rows.add("Modules", describe(inv.Memory.Modules, describeModule)...)
	rows.add("BMC", joined(append(report.BMCAddresses(), firmwareVersion(inv.BMCFirmware))...))
	slots := report.Slots()
	disks := describe(inv.Volumes(), func(d inventory.Disk) string {
		return joined(describeDisk(d, tells(report, "disks", d.RedfishPath, "rotational")), slots[d.PCIAddress], firmwareVersion(d.Firmware))
	})
	nics := describe(report.NICs(), func(nic inventory.NIC) string {
		return joined(describeNIC(nic, tells(report, "interfaces", nic.RedfishPath, "has_carrier")), linkMode(nic.Interface), slots[nic.PCIAddress], firmwareVersion(nic.Firmware))
	})
	if source == run.FromBMC || !report.Complete(inventory.ListDisks) {
		disks = orUnknown(disks)
	}
	if source == run.FromBMC || !report.Complete(inventory.ListInterfaces) {
		nics = orUnknown(nics)
	}
	rows.add("Disks", disks...)
	rows.add("NICs", nics...)
	rows.add("Optics", describe(inv.Interfaces, describeOptics)...)
	rows.add("GPUs", describe(inv.GPUs, describeGPU)...)
	cards := slices.DeleteFunc(slices.Clone(report.PCIDevices), inventory.PCIDevice.IsPlatform)
	rows.add("Cards", describe(cards, describeCard)...)
}

func orUnknown(texts []string) []string {
	if len(texts) == 0 {
		return []string{"unknown"}
	}
	return texts
}

// tells reports whether a part has a key whose absence would read as false. A ramdisk's parts, which have no path, always do.
func tells(report *inventory.Report, list, redfishPath, key string) bool {
	entries, _ := report.Document[list].([]any)
	return redfishPath == "" || slices.ContainsFunc(entries, func(entry any) bool {
		part, _ := entry.(jsondoc.Object)
		return part["redfish_path"] == redfishPath && part[key] != nil
	})
}

func describeCPU(cpu inventory.CPU) string {
	var threads string
	switch {
	case cpu.Count == 1:
		threads = "1 thread"
	case cpu.Count > 1:
		threads = fmt.Sprintf("%d threads", cpu.Count)
	}
	return joined(cpu.ModelName, threads, cpu.Architecture)
}

func describeMemory(memory inventory.Memory) string {
	switch {
	case memory.PhysicalMB > 0:
		return inventory.InGiB(memory.PhysicalMB) + " GiB"
	case memory.Total > 0:
		return inventory.InGiB(memory.Total>>20) + " GiB usable"
	}
	return "unknown"
}

func describeModule(m inventory.MemoryModule) string {
	var size, speed string
	if m.SizeMB > 0 {
		size = inventory.InGiB(m.SizeMB) + " GiB"
	}
	if m.SpeedMTs > 0 {
		speed = fmt.Sprintf("%d MT/s", m.SpeedMTs)
	}
	return joined(m.Slot, m.Bank, size, m.Type, speed, m.Manufacturer, m.PartNumber, m.Serial)
}

func describeDisk(d inventory.Disk, knowsMedium bool) string {
	size := inventory.Capacity(d.Size)
	switch {
	case d.Rotational:
		size += " HDD"
	case knowsMedium:
		size += " SSD"
	}
	return joined(d.Name, size, d.Model, d.Serial)
}

func describeGPU(gpu inventory.GPU) string {
	return joined(gpu.Slot, gpu.Manufacturer, gpu.Model, gpu.Serial)
}

func describeCard(d inventory.PCIDevice) string {
	return joined(d.Slot, d.Bus, d.Kind(), d.Model(), describePCILink(d.Link))
}

func describeNIC(nic inventory.NIC, knowsLink bool) string {
	var link string
	switch {
	case nic.HasCarrier:
		link = "link up"
	case knowsLink:
		link = "no link"
	}
	neighbour := cmp.Or(nic.Neighbour.SystemName(), nic.Neighbour.ChassisID()) + " " + nic.Neighbour.PortID()
	return joined(nic.Name, nic.MAC(), link, nic.IPv4Address, strings.TrimSpace(neighbour))
}

func describe[T any](items []T, as func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = as(item)
	}
	return texts
}

// joined lists the parts that are not empty, with commas between them.
func joined(parts ...string) string {
	var known []string
	for _, part := range parts {
		if part != "" {
			known = append(known, part)
		}
	}
	return strings.Join(known, ", ")
}
