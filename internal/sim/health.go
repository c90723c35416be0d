package sim

import (
	"context"
	"strings"
	"time"

	"muster/internal/agent"
	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
	"muster/internal/node/finding"
)

// Defects are what the ramdisk's readings and tests find. Each disk is given by its serial.
type Defects struct {
	WornDisk   string // an NVMe drive
	BadDisk    string // it has a bad sector
	SlowDisk   string
	NarrowLink string // the PCI address of a GPU
}

// readings are what the ramdisk reads of this hardware's health.
func (h Hardware) readings() *health.Readings {
	r := &health.Readings{Memory: []health.MemoryErrors{{Label: "mc0"}}, MachineChecks: &health.MachineChecks{}}
	for _, disk := range h.Disks {
		if disk.Transport != "nvme" {
			r.NotMeasured = append(r.NotMeasured, finding.Gap{Check: health.CheckSMART, Part: disk.Name, Reason: "it is behind a RAID controller"})
			continue
		}
		var used int64
		if disk.Serial == h.Defects.WornDisk {
			used = 93
		}
		r.Disks = append(r.Disks, health.Disk{Name: disk.Name, NVMe: &health.NVMeHealth{CriticalWarning: new(int64(0)), PercentageUsed: &used}})
	}
	for _, device := range h.PCIDevices {
		if !strings.HasSuffix(device.Bus, ".0") {
			continue
		}
		link := health.PCILink{Address: device.Bus, Class: device.Class, Width: 16, BestWidth: 16, SpeedGTs: 16, BestSpeedGTs: 16}
		if device.Bus == h.Defects.NarrowLink {
			link.Name = "NVIDIA A100"
			link.Width = 8
		}
		r.PCILinks = append(r.PCILinks, link)
	}
	for _, nic := range h.Interfaces {
		if nic.HasCarrier {
			r.NICs = append(r.NICs, health.NIC{Name: nic.Name, SpeedMbps: nic.SpeedMbps, Duplex: "full"})
		}
	}
	return r
}

// tester takes the time that it is given, and finds the defects. It does no work.
type tester struct {
	threads int
	defects Defects
}

func (t tester) TestCPU(ctx context.Context, duration time.Duration) (health.CPUResult, error) {
	return health.CPUResult{Threads: t.threads, RoundsPerSecond: 200}, sleep(ctx, duration)
}

func (t tester) TestMemory(ctx context.Context, duration time.Duration) (health.MemoryResult, error) {
	const speed = 50e9
	return health.MemoryResult{TestedBytes: int64(speed * duration.Seconds()), BytesPerSecond: speed}, sleep(ctx, duration)
}

func (t tester) ScanDisk(ctx context.Context, disk inventory.Disk, duration time.Duration) (health.DiskScanResult, error) {
	scan := health.DiskScanResult{Name: disk.Name, BytesPerSecond: 2e9}
	if disk.Transport != "nvme" {
		scan.BytesPerSecond = 250e6
	}
	switch disk.Serial {
	case t.defects.SlowDisk:
		scan.BytesPerSecond /= 8
	case t.defects.BadDisk:
		scan.BadSectors = 1
		scan.FirstBadSectors = []int64{10240}
	}
	scan.ReadBytes = int64(scan.BytesPerSecond * duration.Seconds())
	return scan, sleep(ctx, duration)
}

func (tester) Refresh(_ context.Context, report agent.Report) agent.Report { return report }

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
