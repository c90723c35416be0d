package inventory

import (
	"cmp"
	"slices"
	"strings"
)

// PCIID writes a vendor, product or class ID in one way: lower case, without 0x.
func PCIID(text string) string {
	return strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "0x")
}

// Model returns the device's vendor and product IDs as lspci writes them, such as 10de:1eb8.
func (d PCIDevice) Model() string { return PCIID(d.VendorID) + ":" + PCIID(d.ProductID) }

// Slots returns the names of the slots that PCI devices are in, by their address.
func (r *Report) Slots() map[string]string {
	slots := map[string]string{}
	for _, d := range r.PCIDevices {
		if d.Bus != "" {
			slots[d.Bus] = KnownPlace(d.Slot)
		}
	}
	return slots
}

// HasClass reports whether the device's class begins with one of the prefixes, such as 03 or 0108.
func (d PCIDevice) HasClass(prefixes ...string) bool {
	class := PCIID(d.Class)
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(class, prefix) })
}

// IsPlatform reports whether the device is part of the CPU or the chipset: a bridge, a
// memory controller or the like. Firmware updates show and hide those by the dozen.
func (d PCIDevice) IsPlatform() bool { return d.HasClass("05", "06", "08", "11", "13", "ff") }

// gpuMakers names the makers whose display controllers are GPUs, by vendor ID. Any other maker's
// is the console of a BMC or a hypervisor.
var gpuMakers = map[string]string{
	"10de": "NVIDIA Corporation",
	"1002": "Advanced Micro Devices, Inc. [AMD/ATI]",
	"8086": "Intel Corporation",
	"1ed5": "Moore Threads Technology Co.,Ltd",
}

// consoleChips are the consoles that a GPU maker made for server boards: ATI's ES1000, Rage XL and Radeon 7000.
var consoleChips = []string{"1002:515e", "1002:4752", "1002:5159"}

// GPUMaker returns the name of the device's maker if that is known for its GPUs, or else "".
func (d PCIDevice) GPUMaker() string { return gpuMakers[PCIID(d.VendorID)] }

// IsGPU reports whether the device is a GPU, and not just a console.
func (d PCIDevice) IsGPU() bool {
	const display, threeD = "03", "0302"
	return d.HasClass(threeD) || d.HasClass(display) && d.GPUMaker() != "" && !slices.Contains(consoleChips, d.Model())
}

// IsAccelerator reports whether the device is a GPU, or has the class of a processing accelerator.
func (d PCIDevice) IsAccelerator() bool { return d.IsGPU() || d.HasClass("12") }

// Kind names the device by its class.
func (d PCIDevice) Kind() string {
	switch {
	case d.HasClass("0108"):
		return nvmeController
	case d.IsGPU():
		return gpuKind
	}
	class := PCIID(d.Class)
	return cmp.Or(pciClasses[class[:min(len(class), 2)]], "PCI device")
}

const (
	nvmeController = "NVMe controller"
	gpuKind        = "GPU"
)

var pciClasses = map[string]string{
	"01": "storage controller",
	"02": "network controller",
	"03": "display controller",
	"12": "accelerator",
}
