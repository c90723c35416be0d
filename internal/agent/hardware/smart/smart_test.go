//go:build linux

package smart

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unsafe"

	"github.com/google/go-cmp/cmp"

	"muster/internal/hardware/health"
)

func n(value int64) *int64 { return &value }

func TestAWornNVMeDrive(t *testing.T) {
	log := &page{0: 0x05, 3: 4, 4: 10, 5: 112}
	binary.LittleEndian.PutUint16(log[1:], 323)
	binary.LittleEndian.PutUint64(log[128:], 41_000)
	binary.LittleEndian.PutUint64(log[160:], 17)
	binary.LittleEndian.PutUint64(log[176:], 9000) // the error log's entries, which are harmless
	want := &health.NVMeHealth{
		CriticalWarning: n(5), AvailableSpare: n(4), SpareThreshold: n(10), PercentageUsed: n(112),
		MediaErrors: n(17), PowerOnHours: n(41_000), TemperatureCelsius: n(50),
	}
	got, err := parseNVMe(log)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}

	got, _ = parseNVMe(&page{3: 100, 170: 1})
	if got.TemperatureCelsius != nil || *got.MediaErrors != 1<<53-1 {
		t.Errorf("without a temperature, and with a count over 64 bits: %v and %d", got.TemperatureCelsius, *got.MediaErrors)
	}
	if _, err := parseNVMe(&page{}); err == nil {
		t.Error("an empty page passed as a healthy drive")
	}
}

func ataPage(rows ...[12]byte) *page {
	p := &page{0: 0x10}
	for i, row := range rows {
		copy(p[2+12*i:], row[:])
	}
	for !p.isIntact() {
		p[511]++
	}
	return p
}

func TestATAAttributes(t *testing.T) {
	data := ataPage(
		[12]byte{1, 0x0f, 0, 83, 64, 0x10, 0x32, 0x54, 0x0c},          // reads, and no errors above them
		[12]byte{5, 0x33, 0, 9, 9, 0x10, 0x02, 0x07},                  // 528 sectors, below another count
		[12]byte{9, 0x32, 0, 60, 60, 0x10, 0x27, 0, 0x11, 0x22, 0x33}, // 10000 hours, below milliseconds
		[12]byte{},
		[12]byte{188, 0x32, 0, 100, 99, 0, 0, 1, 0, 1}, // no timeouts, below two other counts
		[12]byte{194, 0x22, 0, 0, 0, 36, 0, 20, 0, 51}, // 36 degrees, below the extremes
		[12]byte{241, 0, 0, 254, 0, 1, 0, 0, 0, 0, 1},  // all six bytes are the count
	)
	thresholds := ataPage([12]byte{5, 10}, [12]byte{1, 44}, [12]byte{9, 0}, [12]byte{188, 0xfe})
	want := []health.ATAAttribute{
		{ID: 1, Value: n(83), Threshold: n(44)},
		{ID: 5, Value: n(9), Threshold: n(10), Raw: n(528)},
		{ID: 9, Value: n(60), Threshold: n(0), Raw: n(10_000)},
		{ID: 188, Value: n(100), Raw: n(0)},
		{ID: 194, Raw: n(36)},
		{ID: 241, Raw: n(1<<40 + 1)},
	}
	got, err := parseATA(data, thresholds)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got.Attributes); diff != "" {
		t.Error(diff)
	}

	thresholds[3]++
	if got, _ := parseATA(data, thresholds); got.Attributes[1].Threshold != nil {
		t.Error("damaged thresholds were used")
	}
	data[20]++
	for want, bad := range map[string]*page{"checksum": data, "no SMART attributes": {}} {
		if _, err := parseATA(bad, thresholds); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAFileThatIsNoDrive(t *testing.T) {
	file := filepath.Join(t.TempDir(), "disk")
	if err := os.WriteFile(file, nil, 0o400); err != nil {
		t.Fatal(err)
	}
	_, nvmeErr := ReadNVMe(file)
	_, ataErr := ReadATA(file)
	for _, err := range []error{nvmeErr, ataErr} {
		if err == nil || !strings.Contains(err.Error(), "did not reach the drive") {
			t.Errorf("got %v", err)
		}
	}
}

func TestTheCommandsHaveTheKernelsSizes(t *testing.T) {
	if unsafe.Sizeof(uintptr(0)) != 8 {
		t.Skip("the sizes are those of 64-bit kernels")
	}
	if nvme, scsi := unsafe.Sizeof(nvmeCommand{}), unsafe.Sizeof(scsiCommand{}); nvme != 72 || scsi != 88 {
		t.Errorf("%d and %d bytes", nvme, scsi)
	}
}
