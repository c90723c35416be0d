//go:build linux

// Package shorttest loads the processors, the memory and the disks of the Linux machine that it runs on,
// and tells what went wrong and how fast they were. It never writes to a disk.
package shorttest

import (
	"context"
	"fmt"
	"os"
	"time"

	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
)

// Machine is the one that this process runs on. Its tests take all its processors and free memory.
type Machine struct{}

// TestCPU does work with known answers on every thread.
func (Machine) TestCPU(ctx context.Context, duration time.Duration) (health.CPUResult, error) {
	cpus, err := usableCPUs()
	if err != nil {
		return health.CPUResult{}, err
	}
	return cpuTest{cpus: cpus, newRound: newRound}.run(ctx, duration)
}

// TestMemory writes patterns over the free memory, and reads them back.
func (Machine) TestMemory(ctx context.Context, duration time.Duration) (health.MemoryResult, error) {
	cpus, err := usableCPUs()
	if err != nil {
		return health.MemoryResult{}, err
	}
	meminfo, err := os.ReadFile("/proc/meminfo")
	if err != nil {
		return health.MemoryResult{}, fmt.Errorf("cannot tell how much memory is free: %w", err)
	}
	size, err := spareMemory(string(meminfo))
	if err != nil {
		return health.MemoryResult{}, err
	}
	return memoryTest{cpus: cpus, size: size, allocate: allocate}.run(ctx, duration)
}

// ScanDisk reads as much of a disk as the time allows.
func (Machine) ScanDisk(ctx context.Context, disk inventory.Disk, duration time.Duration) (health.DiskScanResult, error) {
	return scanDisk(ctx, disk, duration, openDirect)
}
