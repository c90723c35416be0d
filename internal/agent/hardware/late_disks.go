//go:build linux

package hardware

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/hardware/inventory"
)

const (
	pollInterval = 200 * time.Millisecond
	// diskQuietPeriod must pass after a late disk has appeared, since controllers start theirs one after another.
	diskQuietPeriod = 2 * time.Second
	// emptyControllerWait is for a controller without disks in a machine that has others. Many stay empty.
	emptyControllerWait = 10 * time.Second
)

// awaitDisks waits, up to the limit, while more disks are likely to appear. It fails if one is then still starting.
func (t tree) awaitDisks(ctx context.Context, limit time.Duration) error {
	if limit <= 0 {
		return nil
	}
	started := time.Now()
	var lastChange time.Time
	count := len(t.children("sys/block"))
	for {
		if now := len(t.children("sys/block")); now != count {
			count = now
			lastChange = time.Now()
		}
		starting := t.startingDisks()
		waited := time.Since(started)
		mayHaveMore := t.hasEmptyController() && (waited < emptyControllerWait || !slices.ContainsFunc(t.disks(), inventory.Disk.IsReal))
		switch {
		case waited >= limit && len(starting) > 0:
			return fmt.Errorf("%s had not finished starting after %v", strings.Join(starting, ", "), limit)
		case waited >= limit, ctx.Err() != nil:
			return ctx.Err()
		case len(starting) == 0 && !mayHaveMore && time.Since(lastChange) >= diskQuietPeriod:
			return nil
		}
		time.Sleep(pollInterval)
	}
}

// startingDisks names the drives that the kernel knows of, and cannot use yet.
func (t tree) startingDisks() (names []string) {
	for _, controller := range t.children("sys/class/nvme") {
		if slices.Contains([]string{"new", "connecting", "resetting"}, controller.text("state")) {
			names = append(names, controller.name())
		}
	}
	for _, device := range t.children("sys/bus/scsi/devices") {
		// The disk driver has taken it, and waits for it to spin up.
		if device.follow("driver").name() == "sd" && !device.has("block") {
			names = append(names, "SCSI disk "+device.name())
		}
	}
	return names
}

// hasEmptyController reports whether a RAID, SAS or NVMe controller has a driver and no disk.
func (t tree) hasEmptyController() bool {
	var paths []string
	for _, block := range t.children("sys/block") {
		paths = append(paths, string(block.follow(".")))
	}
	for _, device := range t.children("sys/bus/pci/devices") {
		controller := inventory.PCIDevice{Class: device.text("class")}
		if !controller.HasClass("0104", "0107", "0108") || !device.has("driver") {
			continue
		}
		switch device.follow("driver").name() {
		case "ahci", "vmd": // They have the class of a RAID controller, and find their disks while they load.
		case "nvme": // With multipathing, its disks are not below it in sys/block.
			if len(device.matching("nvme/nvme*/nvme*n[0-9]*")) == 0 {
				return true
			}
		default:
			if !slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(path, "/"+device.name()+"/") }) {
				return true
			}
		}
	}
	return false
}
