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
		cpu.ModelName, cpu.Flags = found.Processors[0].Model, found.Processors[0].Capabilities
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
	// The kernel's memory blocks only come close to what is installed.
	installed := cmp.Or(installedMB(t.bytes("sys/firmware/dmi/tables/DMI")), found.TotalPhysicalBytes>>20)
	return inventory.Memory{Total: found.TotalUsableBytes, PhysicalMB: installed}, nil
}

// installedMB adds up the memory devices in an SMBIOS table.
func installedMB(table []byte) (total int64) {
	const (
		memoryDevice           = 17
		sizeAt, extendedSizeAt = 0x0c, 0x1c
		unknown, extended      = 0xffff, 0x7fff
		inKB                   = 0x8000 // such as the firmware's flash chip
	)
	for len(table) >= 4 && table[1] >= 4 && int(table[1]) <= len(table) {
		fields := table[:table[1]]
		if fields[0] == memoryDevice && len(fields) >= sizeAt+2 {
			switch size := binary.LittleEndian.Uint16(fields[sizeAt:]); {
			case size == extended && len(fields) >= extendedSizeAt+4:
				total += int64(binary.LittleEndian.Uint32(fields[extendedSizeAt:]))
			case size != unknown && size&inKB == 0:
				total += int64(size)
			}
		}
		// The structure's strings follow, and end with two zero bytes.
		_, table, _ = bytes.Cut(table[len(fields):], []byte{0, 0})
	}
	return total
}

func (t tree) vendor() inventory.SystemVendor {
	dmi := t.at("sys/class/dmi/id")
	return inventory.SystemVendor{
		Manufacturer: dmi.text("sys_vendor"), ProductName: dmi.text("product_name"), SerialNumber: dmi.text("product_serial"),
		Firmware: inventory.Firmware{Vendor: dmi.text("bios_vendor"), Version: dmi.text("bios_version"), BuildDate: dmi.text("bios_date")},
	}
}

func (t tree) pciDevices() []inventory.PCIDevice {
	var devices []inventory.PCIDevice
	for _, device := range t.children("sys/bus/pci/devices") {
		id := func(name string) string { return strings.TrimPrefix(device.text(name), "0x") }
		devices = append(devices, inventory.PCIDevice{
			VendorID: id("vendor"), ProductID: id("device"), Class: id("class"), Revision: id("revision"),
			Bus: device.name(), NUMANodeID: device.text("numa_node"),
		})
	}
	return devices
}
