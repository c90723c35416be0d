//go:build linux

package shorttest

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/hardware/health"
)

// The reserve is left to the agent and the kernel. The kernel cannot kill its init to free memory, and would stop.
const (
	reserveBytes   = 96 << 20
	reservePercent = 2 // more, for what grows with the machine, such as page tables
)

// spareMemory returns how many bytes may be tested, given the text of /proc/meminfo.
func spareMemory(meminfo string) (int64, error) {
	_, rest, _ := strings.Cut(meminfo, "MemAvailable:")
	var kib int64
	if _, err := fmt.Sscanf(rest, "%d kB", &kib); err != nil {
		return 0, fmt.Errorf("cannot tell how much memory is free: MemAvailable in /proc/meminfo: %w", err)
	}
	available := kib << 10
	spare := available - reserveBytes - available*reservePercent/100
	if spare <= 0 {
		return 0, fmt.Errorf("only %d MiB of memory are free, which the ramdisk needs for itself", available>>20)
	}
	return spare, nil
}

// allocate returns page-aligned memory outside Go's heap. The kernel backs each page when it is first written.
func allocate(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
}

// memoryTest gives each CPU an equal region. As that CPU is the first to write it, it comes from the nearest modules.
type memoryTest struct {
	cpus     []int
	size     int64
	allocate func(size int) ([]byte, error) // by unix.Mmap
}

func (t memoryTest) run(ctx context.Context, duration time.Duration) (health.MemoryResult, error) {
	share := int(t.size/int64(len(t.cpus))) / chunkBytes * chunkBytes
	if share == 0 {
		return health.MemoryResult{}, fmt.Errorf("%d KiB of spare memory are too little for %d threads", t.size>>10, len(t.cpus))
	}
	regions := make([]region, len(t.cpus))
	err := onEach(t.cpus, func(i int) error {
		memory, err := t.allocate(share)
		if err != nil {
			return fmt.Errorf("cannot allocate %d MiB: %w", share>>20, err)
		}
		defer func() { _ = unix.Munmap(memory) }()
		return regions[i].test(ctx, memory, duration)
	})

	var result health.MemoryResult
	for _, r := range regions {
		result.TestedBytes += r.testedBytes
		result.BytesPerSecond += r.bytesPerSecond
		result.Errors += r.errors
		result.FirstErrors = append(result.FirstErrors, r.firstErrors...)
	}
	result.FirstErrors = result.FirstErrors[:min(len(result.FirstErrors), maxListed)]
	if err == nil {
		return result, nil
	}
	if result.Errors > 0 {
		result.BytesPerSecond = 0
		return result, nil // A fault stands, though the test was cut short.
	}
	return health.MemoryResult{}, err
}
