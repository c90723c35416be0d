//go:build linux

package hardware

import (
	"cmp"
	"regexp"
	"strings"

	"muster/internal/hardware/inventory"
)

// sectorSize is the unit of sizes in sysfs, whatever the size of the disk's own sectors.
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
		// The World Wide Name is written as udev writes it: the first 64 bits, and any more as an extension.
		if id, ok := strings.CutPrefix(block.text("device/wwid"), "naa."); ok && len(id) >= 16 {
			disk.WWN = "0x" + id[:16]
			disk.WWNWithExtension = "0x" + id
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

// transport tells how a disk is attached from its path in sysfs, or returns "".
func transport(block tree) string {
	path := string(block.follow("."))
	switch {
	case strings.Contains(path, "/nvme"):
		return "nvme"
	case strings.Contains(path, "/usb"):
		return "usb"
	case strings.Contains(path, "/ata"):
		return "sata"
	case strings.Contains(path, "/end_device-"):
		return "sas"
	case strings.Contains(path, "/rport-"):
		return "fc"
	default:
		return ""
	}
}
