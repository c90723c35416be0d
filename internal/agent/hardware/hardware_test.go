//go:build linux

package hardware

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/hardware/inventory"
)

// plant makes a tree of links, which point into the tree, and then of files.
func plant(t *testing.T, links, files map[string]string) tree {
	t.Helper()
	root := t.TempDir()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, target := range links {
		check(os.MkdirAll(filepath.Join(root, target), 0o755))
		check(os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		check(os.Symlink(filepath.Join(root, target), filepath.Join(root, name)))
	}
	for name, content := range files {
		check(os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		check(os.WriteFile(filepath.Join(root, name), []byte(content+"\n"), 0o644))
	}
	return tree(root)
}

func TestThisMachine(t *testing.T) {
	body, err := json.Marshal(Collect(t.Context(), Options{}))
	if err != nil {
		t.Fatal(err)
	}
	report, err := inventory.Parse(body)
	if err != nil {
		t.Fatal(err)
	}
	found := report.Inventory
	if report.Error != "" || len(report.Warnings) > 0 || found.CPU.Count == 0 || found.CPU.Architecture == "" || found.Memory.PhysicalMB == 0 {
		t.Errorf("warnings %q in %s", report.Warnings, body)
	}
}

func TestDisks(t *testing.T) {
	const scsi = "sys/devices/host0/end_device-0:1/0:0:1:0"
	root := plant(t, map[string]string{
		"sys/block/sda": scsi + "/block/sda", scsi + "/block/sda/device": scsi,
		"sys/block/nvme0n1": "sys/devices/virtual/nvme-subsystem/nvme-subsys0/nvme0n1",
		"sys/block/sdc":     "sys/devices/0000:00:17.0/ata1/block/sdc",
		"sys/devices/virtual/nvme-subsystem/nvme-subsys0/nvme0n1/device/nvme0": "sys/devices/0000:00:01.0/0000:5e:00.0/nvme/nvme0",
	}, map[string]string{
		"sys/block/sda/size": "1000", "sys/block/sda/queue/rotational": "1", scsi + "/model": "BIG DISK   ",
		scsi + "/vpd_pg80": "\x00\x80\x00\x08  SN1234", scsi + "/wwid": "naa.6000c50012345678aabbccddeeff0011",
		"sys/block/nvme0n1/size": "2000", "sys/block/nvme0n1/device/serial": "S4EV  ", "sys/block/nvme0n1/wwid": "eui.0025",
		"sys/block/nvme0c0n1/size": "2000", "sys/block/nvme0c0n1/hidden": "1",
		scsi + "/rev": "E002", "sys/block/nvme0n1/device/firmware_rev": "EDA5402Q",
		"sys/block/sdc/size": "8", "sys/block/sdc/device/rev": "0132", "sys/block/sdc/device/vpd_pg89": strings.Repeat("\x01", 106) + "CX1V1023",
		"sys/block/sdb/size": "0", "sys/block/zram0/size": "8", "sys/block/sr0/size": "8",
	})
	want := []inventory.Disk{
		{Name: "/dev/nvme0n1", Size: 1024000, Serial: "S4EV", WWN: "eui.0025", Transport: "nvme", Firmware: "EDA5402Q", PCIAddress: "0000:5e:00.0"},
		{
			Name: "/dev/sda", Size: 512000, Rotational: true, Model: "BIG DISK", Serial: "SN1234", HCTL: "0:0:1:0", Transport: "sas",
			WWN: "0x6000c50012345678", WWNWithExtension: "0x6000c50012345678aabbccddeeff0011", WWNVendorExtension: "0xaabbccddeeff0011", Firmware: "E002",
		},
		{Name: "/dev/sdc", Size: 4096, Transport: "sata", Firmware: "XCV10132"},
	}
	if diff := cmp.Diff(want, root.disks()); diff != "" {
		t.Error(diff)
	}
}

func TestInterfaces(t *testing.T) {
	files := map[string]string{}
	add := func(name string, attributes ...string) {
		for _, attribute := range attributes {
			key, value, _ := strings.Cut(attribute, "=")
			files["sys/class/net/"+name+"/"+key] = value
		}
	}
	add("lo", "type=772", "carrier=1")
	add("veth0", "type=1", "carrier=1", "address=52:54:00:00:00:09")
	if nics := plant(t, nil, files).interfaces(); len(nics) != 1 || nics[0].Name != "veth0" {
		t.Errorf("in a container: %+v", nics)
	}

	add("eth0", "type=1", "carrier=1", "speed=25000", "address=52:54:00:00:00:09", "bonding_slave/perm_hwaddr=52:54:00:00:00:01")
	add("ib0", "type=32", "speed=-1", "device/vendor=0x15b3", "address=80:00:02:08:fe:80:00:00:00:00:00:00:7c:fe:90:03:00:00:0b:01")
	root := plant(t, map[string]string{"sys/class/net/eth0/device": "sys/devices/0000:00:01.0/0000:18:00.1"}, files)
	want := []inventory.Interface{
		{Name: "eth0", MACAddress: "52:54:00:00:00:01", HasCarrier: true, PCIAddress: "0000:18:00.1"},
		{Name: "ib0", MACAddress: "7c:fe:90:00:0b:01", Vendor: "0x15b3", ClientID: "ff:00:00:00:00:00:02:00:00:02:c9:00:7c:fe:90:03:00:00:0b:01"},
	}
	if diff := cmp.Diff(want, root.interfaces()); diff != "" {
		t.Error(diff)
	}
}

func TestSplitTLVs(t *testing.T) {
	want := []inventory.TLV{{Type: 1, Value: "04aabb"}, {Type: 5, Value: "7377"}}
	for _, tail := range []string{"", "\x00\x00\x0a\x01x", "\x0c\x09cut", "\x0c"} {
		if diff := cmp.Diff(want, splitTLVs([]byte("\x02\x03\x04\xaa\xbb\x0a\x02sw"+tail))); diff != "" {
			t.Errorf("ending in %q: %s", tail, diff)
		}
	}
}
