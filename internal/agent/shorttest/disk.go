//go:build linux

package shorttest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"math/bits"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
)

const (
	blockBytes = 1 << 20 // of one read
	// A failed block is read again in pieces, and a failed piece by sectors. That takes
	// fewer failed reads than halving does, and a drive may spend many seconds on each.
	pieceBytes = 64 << 10
	// A stripe is read from end to end. It is long enough for a hard disk to spend little of its time seeking.
	maxStripeBytes = 64 * blockBytes
	fewestStripes  = 256

	maxBadSectors = 256 // at which a scan ends

	// Both count from the end of the test's time.
	narrowingTime = 10 * time.Second // to find the sectors of a block that has failed
	stallTime     = 30 * time.Second // for the last read to return
)

// device has no method that writes.
type device interface {
	io.ReaderAt
	io.Closer
}

// openDirect bypasses the page cache, whose read-ahead would blur both the speed and the place of an error.
func openDirect(name string) (device, error) {
	return os.OpenFile(name, os.O_RDONLY|unix.O_DIRECT, 0)
}

// scanDisk reads in a goroutine that it can leave behind, as nothing interrupts a read that the kernel waits for.
func scanDisk(ctx context.Context, disk inventory.Disk, duration time.Duration, open func(name string) (device, error)) (health.DiskScanResult, error) {
	s := &scan{disk: disk, sectorBytes: int64(cmp.Or(disk.LogicalSectors, 512)), deadline: time.Now().Add(duration)}
	if disk.Size <= 0 || s.sectorBytes < 0 || pieceBytes%s.sectorBytes != 0 {
		return health.DiskScanResult{}, fmt.Errorf("cannot read a disk of %d bytes in sectors of %d", disk.Size, s.sectorBytes)
	}
	ended := make(chan error, 1)
	go func() { ended <- s.run(ctx, open) }()
	select {
	case <-ctx.Done():
		return health.DiskScanResult{}, ctx.Err()
	case <-time.After(duration + stallTime):
		result := s.result()
		result.Stalled = true
		return result, nil
	case err := <-ended:
		result := s.result()
		if err != nil && result.BadSectors == 0 {
			return health.DiskScanResult{}, err
		}
		return result, nil
	}
}

// scan is the reading of one disk.
type scan struct {
	disk        inventory.Disk
	sectorBytes int64
	deadline    time.Time
	device      device
	buffer      []byte

	mu        sync.Mutex // for reading the rest from another goroutine
	readBytes int64
	// The speed is of the blocks that were read at the first try.
	timedBytes int64
	timeTaken  time.Duration
	badSectors []int64
	// unexplained says that a block has failed, and none of its sectors has been blamed or all cleared.
	unexplained bool
}

func (s *scan) run(ctx context.Context, open func(name string) (device, error)) (err error) {
	defer catchPanic(&err)
	if s.device, err = open(s.disk.Name); err != nil {
		return err
	}
	defer s.device.Close()
	if s.buffer, err = allocate(blockBytes); err != nil { // aligned, as O_DIRECT requires
		return fmt.Errorf("cannot allocate a buffer: %w", err)
	}
	defer func() { _ = unix.Munmap(s.buffer) }()

	for offset := range spreadBlocks(s.disk.Size) {
		if err := s.readBlock(ctx, offset, min(blockBytes, s.disk.Size-offset)); err != nil {
			return err
		}
		if !time.Now().Before(s.deadline) || len(s.badSectors) >= maxBadSectors {
			break
		}
	}
	return nil
}

// spreadBlocks yields the offset of every block once. It takes the stripes in the order of their
// numbers' reversed bits (0, 1/2, 1/4, 3/4 ...), so a scan that ends at any time has been spread evenly.
func spreadBlocks(size int64) iter.Seq[int64] {
	stripeBytes := min(max(size/fewestStripes/blockBytes, 1)*blockBytes, maxStripeBytes)
	width := bits.Len64(uint64((size - 1) / stripeBytes))
	return func(yield func(int64) bool) {
		for i := range uint64(1) << width {
			start := int64(bits.Reverse64(i)>>(64-width)) * stripeBytes
			for offset := start; offset < min(start+stripeBytes, size); offset += blockBytes {
				if !yield(offset) {
					return
				}
			}
		}
	}
}

func (s *scan) readBlock(ctx context.Context, offset, length int64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	began := time.Now()
	err := s.read(offset, length)
	if err == nil {
		s.update(func() {
			s.timedBytes += length
			s.timeTaken += time.Since(began)
		})
		return nil
	}
	// A disk that refuses the very first read may be locked. One that stops answering later has a fault.
	if s.readBytes == 0 && !isMediumError(err) {
		return fmt.Errorf("the disk cannot be read: %w", err)
	}
	slog.Warn("a read failed", "disk", s.disk.Name, "offset", offset, "error", err)
	s.update(func() { s.unexplained = true })
	if s.narrow(ctx, offset, length, pieceBytes) {
		s.update(func() { s.unexplained = false })
	}
	return nil
}

func isMediumError(err error) bool {
	// The block layer says ENODATA for a medium error, and EILSEQ for a wrong checksum.
	mediumErrors := []error{unix.EIO, unix.ENODATA, unix.EILSEQ, unix.ETIMEDOUT}
	return slices.ContainsFunc(mediumErrors, func(medium error) bool { return errors.Is(err, medium) })
}

// narrow reads a range that has failed again, in steps, and reports whether it got to the end.
func (s *scan) narrow(ctx context.Context, start, length, step int64) bool {
	for offset := start; offset < start+length; offset += step {
		if ctx.Err() != nil || time.Since(s.deadline) > narrowingTime || len(s.badSectors) >= maxBadSectors {
			return false
		}
		size := min(step, start+length-offset)
		switch {
		case s.read(offset, size) == nil:
		case step == s.sectorBytes:
			s.update(func() {
				s.badSectors = append(s.badSectors, offset/s.sectorBytes)
				s.unexplained = false
			})
		case !s.narrow(ctx, offset, size, s.sectorBytes):
			return false
		}
	}
	return true
}

func (s *scan) read(offset, length int64) error {
	if n, err := s.device.ReadAt(s.buffer[:length], offset); int64(n) < length {
		return err
	}
	s.update(func() { s.readBytes += length })
	return nil
}

func (s *scan) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *scan) result() health.DiskScanResult {
	s.mu.Lock()
	defer s.mu.Unlock()
	result := health.DiskScanResult{
		Name:            s.disk.Name,
		ReadBytes:       s.readBytes,
		BadSectors:      int64(len(s.badSectors)),
		FirstBadSectors: slices.Sorted(slices.Values(s.badSectors))[:min(len(s.badSectors), maxListed)],
	}
	if s.unexplained {
		result.BadSectors++ // At least one, whose number is unknown.
	}
	if s.timeTaken > 0 {
		result.BytesPerSecond = float64(s.timedBytes) / s.timeTaken.Seconds()
	}
	return result
}
