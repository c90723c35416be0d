//go:build linux

// Package hardware finds out what the Linux machine it runs on is made of. It reads
// /proc and /sys and needs no other program, as the ramdisk has none, not even udev.
package hardware

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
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
	if len(failures) > 0 {
		report.Fail(failures...)
	}
	return report
}

// tree is a directory to read the kernel's files from: the root that holds proc and sys,
// or one below it. Tests use a root of their own.
type tree string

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

func (t tree) at(name string) tree { return tree(filepath.Join(string(t), name)) }

func (t tree) name() string { return filepath.Base(string(t)) }

func (t tree) has(name string) bool {
	_, err := os.Stat(string(t.at(name)))
	return err == nil
}

// bytes reads a file. Which files exist depends on the driver, so one that cannot be read counts as empty.
func (t tree) bytes(name string) []byte {
	data, _ := os.ReadFile(string(t.at(name)))
	return data
}

func (t tree) text(name string) string { return trim(t.bytes(name)) }

func trim(data []byte) string { return strings.Trim(string(data), " \t\n\x00") }

func (t tree) number(name string) int64 {
	n, _ := strconv.ParseInt(t.text(name), 10, 64)
	return n
}

func (t tree) children(name string) []tree {
	entries, _ := os.ReadDir(string(t.at(name)))
	children := make([]tree, len(entries))
	for i, entry := range entries {
		children[i] = t.at(name).at(entry.Name())
	}
	return children
}

// follow resolves a link. It returns "" if there is none.
func (t tree) follow(name string) tree {
	target, _ := filepath.EvalSymlinks(string(t.at(name)))
	return tree(target)
}
