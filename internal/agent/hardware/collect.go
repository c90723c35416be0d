//go:build linux

// Package hardware finds out what the Linux machine it runs on is made of. It reads
// /proc and /sys and needs no other program, as the ramdisk has none, not even udev.
package hardware

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"muster/internal/agent"
	"muster/internal/hardware/inventory"
)

// Options say how to collect.
type Options struct {
	BootInterface string        // BOOTIF, if the machine was booted from the network
	LLDPTimeout   time.Duration // how long to listen for switches; 0 does not listen
}

// Collect describes this machine. What only root may read is left out for other users.
func Collect(ctx context.Context, options Options) agent.Report {
	const root = tree("/")
	// LLDP comes first: slow disks and links appear while it waits.
	neighbours := listenLLDP(ctx, root.interfaces(), options.LLDPTimeout)
	found, failures := root.inventory()
	if name, _ := os.Hostname(); name != "(none)" { // the kernel's word for unset
		found.Hostname = name
	}
	found.Boot.PXEInterface = options.BootInterface
	for i := range found.Interfaces {
		nic := &found.Interfaces[i]
		nic.LLDP = neighbours[nic.Name]
		addAddresses(nic)
	}
	if err := addBMC(ctx, &found); err != nil {
		slog.Warn("the BMC's address could not be read", "error", err)
	}

	report := agent.NewReport("muster-agent", found, root.pciDevices())
	report.Health = new(ReadHealth(ctx, found))
	if len(failures) > 0 {
		report.Fail(failures...)
	}
	return report
}

func (t tree) inventory() (found inventory.Inventory, failures []string) {
	var err error
	if found.CPU, err = t.cpu(); err != nil {
		failures = append(failures, fmt.Sprintf("cannot read the CPUs: %v", err))
	}
	if found.Memory, err = t.memory(); err != nil {
		failures = append(failures, fmt.Sprintf("cannot read the memory: %v", err))
	}
	found.Boot.CurrentBootMode = "bios"
	if t.has("sys/firmware/efi") {
		found.Boot.CurrentBootMode = "uefi"
	}
	found.SystemVendor = t.vendor()
	found.Interfaces = t.interfaces()
	found.Disks = t.disks()
	return found, failures
}
