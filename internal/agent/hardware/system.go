//go:build linux

package hardware

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/jaypipes/ghw"
	"golang.org/x/sys/unix"

	"muster/internal/hardware/inventory"
)

func (t tree) cpu() (inventory.CPU, error) {
	var system unix.Utsname
	if err := unix.Uname(&system); err != nil {
		return inventory.CPU{}, err
	}
	found, err := ghw.CPU(ghw.WithChroot(string(t)), ghw.WithDisableWarnings())
	if err != nil {
		return inventory.CPU{}, err
	}
	cpu := inventory.CPU{
		Architecture: unix.ByteSliceToString(system.Machine[:]),
		Count:        int(found.TotalHardwareThreads),
		SocketCount:  len(found.Processors),
	}
	if len(found.Processors) > 0 {
		cpu.ModelName = found.Processors[0].Model
		cpu.Flags = found.Processors[0].Capabilities
	}
	if kHz := t.number("sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq"); kHz > 0 {
		cpu.Frequency = fmt.Sprintf("%.4f", float64(kHz)/1000)
	}
	return cpu, nil
}

func (t tree) memory() (inventory.Memory, error) {
	found, err := ghw.Memory(ghw.WithChroot(string(t)), ghw.WithDisableWarnings(), ghw.WithDisableTools())
	if err != nil {
		return inventory.Memory{}, err
	}
	// The firmware's table is preferred, since the kernel's count only comes close to what is installed.
	installed := cmp.Or(installedMB(t.bytes("sys/firmware/dmi/tables/DMI")), found.TotalPhysicalBytes>>20)
	return inventory.Memory{Total: found.TotalUsableBytes, PhysicalMB: installed}, nil
}

// installedMB adds up the memory devices in an SMBIOS table, the firmware's description of the hardware.
// Each structure in it has fields, which begin with its type and their length, and then strings.
func installedMB(table []byte) (total int64) {
	const (
		headerLength     = 4
		memoryDeviceType = 17
	)
	for len(table) >= headerLength {
		length := int(table[1])
		if length < headerLength || length > len(table) {
			break // The table is damaged.
		}
		if table[0] == memoryDeviceType {
			total += memoryDeviceMB(table[:length])
		}
		// The strings end with two zero bytes.
		_, table, _ = bytes.Cut(table[length:], []byte{0, 0})
	}
	return total
}

// memoryDeviceMB reads the size from the fields of an SMBIOS memory device.
func memoryDeviceMB(fields []byte) int64 {
	const (
		sizeOffset         = 0x0c
		extendedSizeOffset = 0x1c
		sizeUnknown        = 0xffff
		sizeIsExtended     = 0x7fff
		sizeInKBFlag       = 0x8000 // set for small devices that are not RAM, such as the firmware's flash chip
	)
	if len(fields) < sizeOffset+2 {
		return 0
	}
	size := binary.LittleEndian.Uint16(fields[sizeOffset:])
	switch {
	case size == sizeIsExtended && len(fields) >= extendedSizeOffset+4:
		return int64(binary.LittleEndian.Uint32(fields[extendedSizeOffset:]))
	case size == sizeUnknown, size&sizeInKBFlag != 0:
		return 0
	default:
		return int64(size)
	}
}

func (t tree) vendor() inventory.SystemVendor {
	dmi := t.at("sys/class/dmi/id")
	return inventory.SystemVendor{
		Manufacturer: dmi.text("sys_vendor"),
		ProductName:  dmi.text("product_name"),
		SerialNumber: dmi.text("product_serial"),
		Firmware: inventory.Firmware{
			Vendor:    dmi.text("bios_vendor"),
			Version:   dmi.text("bios_version"),
			BuildDate: dmi.text("bios_date"),
		},
	}
}

func (t tree) pciDevices() []inventory.PCIDevice {
	var devices []inventory.PCIDevice
	for _, device := range t.children("sys/bus/pci/devices") {
		id := func(name string) string { return strings.TrimPrefix(device.text(name), "0x") }
		devices = append(devices, inventory.PCIDevice{
			VendorID:   id("vendor"),
			ProductID:  id("device"),
			Class:      id("class"),
			Revision:   id("revision"),
			Bus:        device.name(),
			NUMANodeID: device.text("numa_node"),
		})
	}
	return devices
}
