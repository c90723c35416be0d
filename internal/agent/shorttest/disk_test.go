//go:build linux

package shorttest

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/sys/unix"

	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
)

// fakeDisk reads 100 blocks a second, unless it returns an error for the range from start to end.
type fakeDisk func(start, end int64) error

const fakeSpeed = 100 * blockBytes

func (d fakeDisk) ReadAt(buffer []byte, offset int64) (int, error) {
	if err := d(offset, offset+int64(len(buffer))); err != nil {
		return 0, err
	}
	time.Sleep(time.Duration(len(buffer)) * time.Second / fakeSpeed)
	return len(buffer), nil
}

func (fakeDisk) Close() error { return nil }

func (d fakeDisk) scan(ctx context.Context, size int64, sectorBytes int, duration time.Duration) (health.DiskScanResult, error) {
	return scanDisk(ctx, inventory.Disk{Size: size, LogicalSectors: sectorBytes}, duration, func(string) (device, error) { return d, nil })
}

// badAt fails each read that covers one of the offsets, after a delay.
func badAt(delay time.Duration, offsets ...int64) fakeDisk {
	return func(start, end int64) error {
		if slices.ContainsFunc(offsets, func(bad int64) bool { return start <= bad && bad < end }) {
			time.Sleep(delay)
			return unix.ENODATA
		}
		return nil
	}
}

func TestScanFindsWhatIsWrong(t *testing.T) {
	const size = 10*blockBytes + 4096
	failedOnce := false
	for name, c := range map[string]struct {
		disk        fakeDisk
		sectorBytes int
		want        health.DiskScanResult
		wantErr     string
	}{
		"healthy": {disk: badAt(0), want: health.DiskScanResult{ReadBytes: size, BytesPerSecond: fakeSpeed}},
		"the first, a middle and the last sector": {
			disk: badAt(time.Second, 0, 5*blockBytes+512, size-1),
			want: health.DiskScanResult{ReadBytes: size - 3*512, BytesPerSecond: fakeSpeed, BadSectors: 3, FirstBadSectors: []int64{0, 10241, 20487}},
		},
		"sectors of 4 KiB": {
			disk: badAt(0, blockBytes, blockBytes+512), sectorBytes: 4096,
			want: health.DiskScanResult{ReadBytes: size - 4096, BytesPerSecond: fakeSpeed, BadSectors: 1, FirstBadSectors: []int64{256}},
		},
		"no time to find the sector": {
			disk: badAt(time.Minute+narrowingTime, 8*blockBytes),
			want: health.DiskScanResult{ReadBytes: blockBytes, BytesPerSecond: fakeSpeed, BadSectors: 1},
		},
		"a read that works the second time": {
			disk: func(int64, int64) error {
				if failedOnce {
					return nil
				}
				failedOnce = true
				return unix.EIO
			},
			want: health.DiskScanResult{ReadBytes: size, BytesPerSecond: fakeSpeed},
		},
		"dead": {
			disk: func(int64, int64) error { return unix.EIO },
			want: health.DiskScanResult{BadSectors: maxBadSectors, FirstBadSectors: []int64{0, 1, 2, 3, 4, 5, 6, 7}},
		},
		"gone after the first read": {
			disk: func(start, _ int64) error {
				if start > 0 {
					return unix.ENODEV
				}
				return nil
			},
			sectorBytes: 4096,
			want: health.DiskScanResult{
				ReadBytes: blockBytes, BytesPerSecond: fakeSpeed, BadSectors: maxBadSectors,
				FirstBadSectors: []int64{2048, 2049, 2050, 2051, 2052, 2053, 2054, 2055},
			},
		},
		"locked":      {disk: func(int64, int64) error { return unix.EREMOTEIO }, wantErr: "the disk cannot be read: remote I/O error"},
		"a panic":     {disk: func(int64, int64) error { panic("a bug") }, wantErr: "the test panicked: a bug"},
		"odd sectors": {disk: badAt(0), sectorBytes: 520, wantErr: "in sectors of 520"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				got, err := c.disk.scan(t.Context(), size, c.sectorBytes, time.Minute)
				if (err != nil) != (c.wantErr != "") || (err != nil && !strings.Contains(err.Error(), c.wantErr)) {
					t.Errorf("got the error %v, want %q", err, c.wantErr)
				}
				if diff := cmp.Diff(c.want, got, cmpopts.EquateApprox(0.001, 0)); diff != "" {
					t.Error(diff)
				}
			})
		})
	}
}

func TestAReadThatNeverReturnsDoesNotHoldUpTheResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		got, err := fakeDisk(func(start, _ int64) error {
			if start > 0 {
				<-t.Context().Done()
				return unix.EIO
			}
			return nil
		}).scan(t.Context(), 1<<30, 512, time.Minute)
		if err != nil || !got.Stalled || got.ReadBytes != blockBytes || time.Since(began) != time.Minute+stallTime {
			t.Errorf("got %+v, %v after %s", got, err, time.Since(began))
		}
	})
}

func TestAShortScanIsSpreadOverTheSurface(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 18e12
		var blocksByTenth [10]int
		began := time.Now()
		got, err := fakeDisk(func(start, _ int64) error {
			blocksByTenth[start*10/size]++
			return nil
		}).scan(t.Context(), size, 512, 2*time.Minute)
		if err != nil || got.ReadBytes != 120*fakeSpeed || time.Since(began) != 2*time.Minute {
			t.Errorf("got %+v, %v after %s", got, err, time.Since(began))
		}
		if slices.Min(blocksByTenth[:]) < slices.Max(blocksByTenth[:])*3/4 {
			t.Errorf("the tenths of the disk got %v reads", blocksByTenth)
		}
	})
}

func TestALongScanReadsEveryBlockOnce(t *testing.T) {
	for _, size := range []int64{512, blockBytes, blockBytes + 512, 777 * blockBytes, 40e9} {
		var want []int64
		for offset := int64(0); offset < size; offset += blockBytes {
			want = append(want, offset)
		}
		if got := slices.Sorted(spreadBlocks(size)); !slices.Equal(got, want) {
			t.Errorf("of %d bytes, %d blocks were read, want %d", size, len(got), len(want))
		}
	}
}

func TestAScanStopsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := fakeDisk(func(int64, int64) error {
			if deadline, _ := ctx.Deadline(); time.Now().After(deadline) {
				t.Error("the disk was read after the end")
			}
			return nil
		}).scan(ctx, 1<<30, 512, time.Hour)
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		time.Sleep(time.Second)
	})
}

func TestAFileIsReadDirectlyAndCannotBeWritten(t *testing.T) {
	disk := inventory.Disk{Name: t.TempDir() + "/image", Size: blockBytes + 4096, LogicalSectors: 4096}
	if _, err := (Machine{}).ScanDisk(t.Context(), disk, time.Minute); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing disk gives %v", err)
	}
	if err := os.WriteFile(disk.Name, make([]byte, disk.Size), 0o600); err != nil {
		t.Fatal(err)
	}
	opened, err := openDirect(disk.Name)
	if errors.Is(err, unix.EINVAL) {
		t.Skip("the temporary directory's file system has no O_DIRECT")
	}
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	flags, err := unix.FcntlInt(opened.(*os.File).Fd(), unix.F_GETFL, 0)
	if err != nil || flags&(unix.O_ACCMODE|unix.O_DIRECT) != unix.O_RDONLY|unix.O_DIRECT {
		t.Errorf("the flags are %#o, %v", flags, err)
	}
	got, err := Machine{}.ScanDisk(t.Context(), disk, time.Minute)
	if err != nil || got.Name != disk.Name || got.ReadBytes != disk.Size || got.BadSectors != 0 || got.BytesPerSecond <= 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}
