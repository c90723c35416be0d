//go:build linux

package hardware

import (
	"cmp"
	"regexp"
	"strings"

	"muster/internal/hardware/inventory"
)

// sysfs counts sizes in these, whatever the disk's own sectors.
const sectorSize = 512

var (
	notADisk    = regexp.MustCompile(`^(loop|ram|zram|fd|sr|nbd|dm-)\d`)
	scsiAddress = regexp.MustCompile(`^\d+:\d+:\d+:\d+$`)
)

func (t tree) disks() []inventory.Disk {
	var disks []inventory.Disk
	for _, block := range t.children("sys/block") {
		size := block.number("size") * sectorSize
		if size == 0 || notADisk.MatchString(block.name()) || block.number("hidden") == 1 {
			continue
		}
		disk := inventory.Disk{
			Name:            "/dev/" + strings.ReplaceAll(block.name(), "!", "/"),
			Size:            size,
			Rotational:      block.number("queue/rotational") == 1,
			Model:           block.text("device/model"),
			Vendor:          block.text("device/vendor"),
			Serial:          cmp.Or(block.text("serial"), block.text("device/serial"), unitSerial(block.bytes("device/vpd_pg80"))),
			WWN:             block.text("wwid"), // NVMe
			LogicalSectors:  int(block.number("queue/logical_block_size")),
			PhysicalSectors: int(block.number("queue/physical_block_size")),
			Transport:       transport(block),
		}
		if address := block.follow("device").name(); scsiAddress.MatchString(address) {
			disk.HCTL = address
		}
		// As udev spells it: the first 64 bits, and any more as an extension.
		if id, ok := strings.CutPrefix(block.text("device/wwid"), "naa."); ok && len(id) >= 16 {
			disk.WWN, disk.WWNWithExtension = "0x"+id[:16], "0x"+id
			if len(id) > 16 {
				disk.WWNVendorExtension = "0x" + id[16:]
			}
		}
		disks = append(disks, disk)
	}
	return disks
}

// unitSerial reads SCSI's serial number page: a four-byte header, then text.
func unitSerial(page []byte) string { return trim(page[min(4, len(page)):]) }

func transport(block tree) string {
	path := string(block.follow("."))
	for _, sign := range []struct{ inPath, name string }{
		{"/nvme", "nvme"}, {"/usb", "usb"}, {"/ata", "sata"}, {"/end_device-", "sas"}, {"/rport-", "fc"},
	} {
		if strings.Contains(path, sign.inPath) {
			return sign.name
		}
	}
	return ""
}
