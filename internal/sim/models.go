package sim

import "muster/internal/hardware/inventory"

// model is what the servers of one kind have in common.
type model struct {
	product  string
	cpu      inventory.CPU
	memoryGB int64
	bios     inventory.Firmware
	nics     []inventory.Interface
	disks    []inventory.Disk
	gpus     int
}

const vendor = "Simulated Hardware"

var (
	intelFlags = []string{"fpu", "pse", "pae", "sse2", "ht", "nx", "pdpe1gb", "lm", "vmx", "smx", "aes", "avx", "avx2", "avx512f"}
	amdFlags   = []string{"fpu", "pse", "pae", "sse2", "ht", "nx", "pdpe1gb", "lm", "svm", "aes", "avx", "avx2", "sev"}

	bootSSD  = inventory.Disk{Size: 480103981056, Model: "SIM SSD 480G", Vendor: "ATA", Transport: "sata"}
	nvme     = inventory.Disk{Size: 1920383410176, Model: "SIM NVMe 1.92T", Transport: "nvme"}
	hardDisk = inventory.Disk{Size: 16000900661248, Model: "SIM HDD 16T", Vendor: "SIM", Transport: "sas", Rotational: true}

	oldBIOS = inventory.Firmware{Vendor: vendor, Version: "2.1.0", BuildDate: "03/14/2023"}
)

func x710(name, pci string) inventory.Interface {
	return inventory.Interface{Name: name, PCIAddress: pci, Vendor: "0x8086", Product: "0x1572", Driver: "i40e", SpeedMbps: 10000, HasCarrier: true}
}

func connectX(name, pci string) inventory.Interface {
	return inventory.Interface{Name: name, PCIAddress: pci, Vendor: "0x15b3", Product: "0x101d", Driver: "mlx5_core", SpeedMbps: 100000, HasCarrier: true}
}

func unplugged(nic inventory.Interface) inventory.Interface {
	nic.HasCarrier = false
	nic.SpeedMbps = 0
	return nic
}

func processors(name string, threads, sockets int, mhz string, flags []string) inventory.CPU {
	return inventory.CPU{Architecture: "x86_64", ModelName: name, Count: threads, SocketCount: sockets, Frequency: mhz, Flags: flags}
}

var (
	compute = model{
		product:  "SIM-C100 Compute",
		cpu:      processors("Intel(R) Xeon(R) Gold 6326 CPU @ 2.90GHz", 64, 2, "3500.0000", intelFlags),
		memoryGB: 256,
		bios:     inventory.Firmware{Vendor: vendor, Version: "2.4.1", BuildDate: "06/11/2025"},
		nics:     []inventory.Interface{x710("eno1", "0000:18:00.0"), x710("eno2", "0000:18:00.1")},
		disks:    []inventory.Disk{bootSSD, nvme, nvme},
	}
	storage = model{
		product:  "SIM-S200 Storage",
		cpu:      processors("Intel(R) Xeon(R) Silver 4310 CPU @ 2.10GHz", 24, 1, "3300.0000", intelFlags),
		memoryGB: 128,
		bios:     inventory.Firmware{Vendor: vendor, Version: "1.9.2", BuildDate: "01/20/2025"},
		nics:     []inventory.Interface{x710("eno1", "0000:18:00.0"), x710("eno2", "0000:18:00.1"), unplugged(x710("eno3", "0000:18:00.2"))},
		disks:    []inventory.Disk{bootSSD, hardDisk, hardDisk, hardDisk, hardDisk, hardDisk, hardDisk},
	}
	accelerated = model{
		product:  "SIM-G300 GPU",
		cpu:      processors("AMD EPYC 7543 32-Core Processor", 128, 2, "3737.8899", amdFlags),
		memoryGB: 1024,
		bios:     inventory.Firmware{Vendor: vendor, Version: "3.0.4", BuildDate: "09/02/2025"},
		nics: []inventory.Interface{
			x710("eno1", "0000:18:00.0"), x710("eno2", "0000:18:00.1"),
			connectX("ens1f0", "0000:41:00.0"), connectX("ens1f1", "0000:41:00.1"),
		},
		disks: []inventory.Disk{nvme, nvme},
		gpus:  4,
	}
)

// rack is the model in each slot. Every rack is filled alike.
var rack = []*model{
	&compute, &compute, &compute, &compute, &compute, &compute,
	&storage, &storage, &storage, &storage, &accelerated, &accelerated,
}
