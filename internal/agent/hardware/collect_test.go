//go:build linux

package hardware

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/hardware/inventory"
)

func smallMachine(t *testing.T) tree {
	return plant(t, nil, files{"proc/meminfo": "MemTotal: 1048576 kB", "proc/cpuinfo": "processor : 0\n"}.
		add("sys/devices/system/cpu/cpu0/topology", "core_id=0", "physical_package_id=0").
		add("sys/class/net/test-nic", "type=1", "carrier=1", "address=52:54:00:00:00:01", "device/vendor=0x8086").
		add("sys/block/vda", "size=20000000", "serial=DISK1"))
}

func collectFrom(t *testing.T, root tree, options Options, limit time.Duration) *inventory.Report {
	t.Helper()
	body, err := json.Marshal((&collector{root: root, options: options, limit: limit}).collect(t.Context()))
	if err != nil {
		t.Fatal(err)
	}
	report, err := inventory.Parse(body)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestAListThatHangsIsUnreadAndNotLost(t *testing.T) {
	root := smallMachine(t)
	before := collectFrom(t, root, Options{}, readLimit)
	if len(before.Inventory.Disks) != 1 || len(before.Warnings) > 0 {
		t.Fatalf("%+v, with the warnings %q", before.Inventory, before.Warnings)
	}

	// Reading a pipe that nobody writes to hangs, as reading from a stuck driver does.
	pipe := string(root.at("sys/block/vda/wwid"))
	if err := unix.Mkfifo(pipe, 0o644); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if writer, err := os.OpenFile(pipe, os.O_RDWR, 0); err == nil {
			writer.Close()
		}
	}()
	after := collectFrom(t, root, Options{}, 2*time.Second)
	same(t, []string{"the ramdisk could not read disks: there was no answer within 2s"}, after.Warnings)
	same(t, []inventory.Change{}, inventory.Diff(before, after))
	if _, listed := after.Document["disks"]; listed || after.Error != "" || after.CPUCount() != 1 || len(after.MACs()) != 1 {
		t.Errorf("the error %q with %s", after.Error, after.RawInventory)
	}
}

func TestUnreadProcessorsAreNotGivenAs0(t *testing.T) {
	root := smallMachine(t)
	if err := os.RemoveAll(string(root.at("sys/devices/system/cpu"))); err != nil {
		t.Fatal(err)
	}
	report := collectFrom(t, root, Options{}, readLimit)
	if report.Complete(inventory.ListProcessors) || strings.Contains(string(report.RawInventory), `"count"`) || report.Inventory.CPU.Architecture == "" {
		t.Errorf("unread %v in %s", report.Unread, report.RawInventory)
	}
}

func TestADiskThatIsStillStartingIsNotLost(t *testing.T) {
	root := smallMachine(t)
	before := collectFrom(t, root, Options{}, readLimit)
	before.Inventory.Disks = append(before.Inventory.Disks, inventory.Disk{Name: "/dev/nvme0n1", Serial: "DISK2", Size: 1 << 40})
	if err := os.CopyFS(string(root), os.DirFS(string(plant(t, nil, files{"sys/class/nvme/nvme0/state": "connecting"})))); err != nil {
		t.Fatal(err)
	}
	after := collectFrom(t, root, Options{DiskWait: time.Millisecond}, readLimit)
	same(t, []string{"the ramdisk could not read disks: nvme0 had not finished starting after 1ms"}, after.Warnings)
	same(t, []inventory.Change{}, inventory.Diff(before, after))
	same(t, 1, len(after.Inventory.Disks))
}
