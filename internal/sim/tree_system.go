package sim

import (
	"cmp"
	"fmt"
	"strings"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/jsondoc"
)

// systemTree is the system with its processors, memory, drives and NICs. The caller holds s.mu.
func (s *Server) systemTree() tree {
	h := s.hardware
	at := s.path()
	t := tree{}
	t.add(at, "ComputerSystem.v1_13_0", jsondoc.Object{
		"Name":         "Simulated server " + s.name,
		"SystemType":   "Virtual",
		"Manufacturer": h.SystemVendor.Manufacturer,
		"Model":        h.SystemVendor.ProductName,
		"SerialNumber": h.SystemVendor.SerialNumber,
		"UUID":         fmt.Sprintf("5e000000-0000-4000-8000-%012d", s.number),
		"BiosVersion":  h.SystemVendor.Firmware.Version,
		"Status":       h.overallStatus(),

		"ProcessorSummary": jsondoc.Object{"Count": h.CPU.SocketCount, "LogicalProcessorCount": h.CPU.Count, "Model": h.CPU.ModelName},
		"MemorySummary":    jsondoc.Object{"TotalSystemMemoryGiB": h.Memory.PhysicalMB / 1024},

		"Processors":         t.addProcessors(at+"/Processors", h),
		"Memory":             t.addMemory(at+"/Memory", h),
		"Storage":            t.addStorage(at+"/Storage", h),
		"EthernetInterfaces": t.addNICs(at+"/EthernetInterfaces", h),
		"SecureBoot":         t.add(at+"/SecureBoot", "SecureBoot.v1_1_0", jsondoc.Object{"SecureBootEnable": h.SecureBoot}),
		"Links":              jsondoc.Object{"Chassis": []any{link(s.chassisPath())}, "ManagedBy": []any{link(s.managerPath())}},
	})
	s.addMedia(t)
	return t
}

func (t tree) addProcessors(at string, h Hardware) jsondoc.Object {
	var members []any
	add := func(id string, processor jsondoc.Object) {
		processor["Socket"] = id
		processor["Status"] = h.status(id)
		members = append(members, t.add(at+"/"+id, "Processor.v1_11_0", processor))
	}
	family, instructionSet := "x86", "x86-64"
	if h.CPU.Architecture == "aarch64" {
		family, instructionSet = "ARM", "ARM-A64"
	}
	sockets := max(h.CPU.SocketCount, 1)
	for i := range sockets {
		threads := (h.CPU.Count + i) / sockets // These add up to the count even if it is odd.
		add(fmt.Sprint("CPU", i+1), jsondoc.Object{
			"ProcessorType":         "CPU",
			"Model":                 h.CPU.ModelName,
			"ProcessorArchitecture": family,
			"InstructionSet":        instructionSet,
			"TotalCores":            (threads + 1) / 2,
			"TotalThreads":          threads,
		})
	}
	for _, device := range h.PCIDevices {
		if strings.HasPrefix(device.Class, "0302") {
			add(fmt.Sprint("GPU", len(members)-sockets+1), jsondoc.Object{
				"ProcessorType": "GPU",
				"Manufacturer":  vendor,
				"Model":         "SIM GPU " + device.Model(),
				"SerialNumber":  h.SystemVendor.SerialNumber + "G" + cardID(device),
			})
		}
	}
	return t.collect(at, "Processor", members)
}

// modules are those that the hardware names, or else as many of one size as its memory takes.
func (h Hardware) modules() []inventory.MemoryModule {
	if len(h.Memory.Modules) > 0 {
		return h.Memory.Modules
	}
	const mostModules = 16
	sizeMB := int64(32 << 10)
	for sizeMB*mostModules < h.Memory.PhysicalMB {
		sizeMB *= 2
	}
	var modules []inventory.MemoryModule
	for left := h.Memory.PhysicalMB; left > 0; left -= sizeMB {
		number := len(modules) + 1
		modules = append(modules, inventory.MemoryModule{
			Slot:         fmt.Sprint("DIMM", number),
			SizeMB:       min(sizeMB, left),
			SpeedMTs:     3200,
			Type:         "DDR4",
			Manufacturer: vendor,
			Serial:       fmt.Sprint(h.SystemVendor.SerialNumber, "M", number),
		})
	}
	return modules
}

func (t tree) addMemory(at string, h Hardware) jsondoc.Object {
	var members []any
	for i, module := range h.modules() {
		id := fmt.Sprint("DIMM", i+1)
		members = append(members, t.add(at+"/"+id, "Memory.v1_11_0", jsondoc.Object{
			"DeviceLocator":     module.Slot,
			"CapacityMiB":       module.SizeMB,
			"OperatingSpeedMhz": module.SpeedMTs,
			"MemoryDeviceType":  module.Type,
			"Manufacturer":      module.Manufacturer,
			"PartNumber":        module.PartNumber,
			"SerialNumber":      module.Serial,
			"Status":            h.status(id),
		}))
	}
	return t.collect(at, "Memory", members)
}

// addStorage shows one controller that has all the drives, and no volumes.
func (t tree) addStorage(at string, h Hardware) jsondoc.Object {
	controller := at + "/1"
	drives := []any{}
	for i, disk := range h.Disks {
		id := cmp.Or(disk.Serial, fmt.Sprint(i+1))
		media := "SSD"
		if disk.Rotational {
			media = "HDD"
		}
		identifier := jsondoc.Object{"DurableNameFormat": "NAA", "DurableName": strings.TrimPrefix(disk.WWN, "0x")}
		if eui, isEUI := strings.CutPrefix(disk.WWN, "eui."); isEUI {
			identifier = jsondoc.Object{"DurableNameFormat": "EUI", "DurableName": eui}
		}
		drives = append(drives, t.add(controller+"/Drives/"+id, "Drive.v1_11_0", jsondoc.Object{
			"Name":          fmt.Sprint("Drive ", i+1),
			"CapacityBytes": disk.Size,
			"MediaType":     media,
			"Protocol":      map[string]any{"sata": "SATA", "sas": "SAS", "nvme": "NVMe", "usb": "USB"}[disk.Transport],
			"Manufacturer":  disk.Vendor,
			"Model":         disk.Model,
			"SerialNumber":  disk.Serial,
			"Identifiers":   []any{identifier},
			"Status":        h.status(id),
		}))
	}
	return t.collect(at, "Storage", []any{t.add(controller, "Storage.v1_9_0", jsondoc.Object{
		"Drives":  drives,
		"Volumes": t.collect(controller+"/Volumes", "Volume", nil),
		"Status":  h.status("Storage"),
	})})
}

func linkStatus(nic inventory.Interface) string {
	if nic.HasCarrier {
		return "LinkUp"
	}
	return "LinkDown"
}

func (t tree) addNICs(at string, h Hardware) jsondoc.Object {
	var members []any
	for _, nic := range h.Interfaces {
		members = append(members, t.add(at+"/"+nic.Name, "EthernetInterface.v1_6_0", jsondoc.Object{
			"MACAddress":          nic.MACAddress,
			"PermanentMACAddress": nic.MACAddress,
			"LinkStatus":          linkStatus(nic),
			"SpeedMbps":           nic.SpeedMbps,
			"Status":              h.status(nic.Name),
		}))
	}
	return t.collect(at, "EthernetInterface", members)
}
