//go:build linux

package hardware

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/jaypipes/ghw"
	"golang.org/x/sys/unix"

	"muster/internal/agent/hardware/smbios"
	"muster/internal/hardware/inventory"
)

func architecture() string {
	var system unix.Utsname
	_ = unix.Uname(&system) // It fails only for a bad pointer.
	return unix.ByteSliceToString(system.Machine[:])
}

func (t tree) cpu() (inventory.CPU, error) {
	found, err := ghw.CPU(ghw.WithChroot(string(t)), ghw.WithDisableWarnings())
	if err != nil {
		return inventory.CPU{}, err
	}
	if len(found.Processors) == 0 { // That is how ghw says that it could not read them.
		return inventory.CPU{}, errors.New("the kernel lists no processor")
	}
	cpu := inventory.CPU{
		ModelName:   found.Processors[0].Model,
		Flags:       found.Processors[0].Capabilities,
		Count:       int(found.TotalHardwareThreads),
		SocketCount: len(found.Processors),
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
	memory := inventory.Memory{Total: found.TotalUsableBytes, Modules: t.smbios().MemoryModules()}
	for _, module := range memory.Modules {
		memory.PhysicalMB += module.SizeMB
	}
	// The firmware's table is preferred, since the kernel's count only comes close to what is installed.
	memory.PhysicalMB = cmp.Or(memory.PhysicalMB, found.TotalPhysicalBytes>>20)
	return memory, nil
}

func (t tree) smbios() smbios.Table { return smbios.Parse(t.bytes("sys/firmware/dmi/tables/DMI")) }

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
