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
			Firmware:        cmp.Or(block.text("device/firmware_rev"), ataFirmware(block.bytes("device/vpd_pg89")), block.text("device/rev")),
		}
		if disk.Transport == "nvme" {
			disk.PCIAddress = nvmeAddress(block)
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

// ataFirmware reads a SATA drive's version from SCSI's ATA information page. SCSI's own field has room for only half of it.
func ataFirmware(page []byte) string {
	const identifyData, firstWord, words = 60, 23, 4
	var version []byte
	for at := identifyData + 2*firstWord; len(version) < 2*words && at+1 < len(page); at += 2 {
		version = append(version, page[at+1], page[at]) // ATA swaps the bytes of each word.
	}
	return trim(version)
}

// nvmeAddress returns the PCI address of a namespace's controller. With multipathing, the namespace belongs to a subsystem that links to it.
func nvmeAddress(block tree) string {
	address := nearestPCIAddress(block.follow("."))
	for _, entry := range block.matching("device/nvme[0-9]*") {
		address = cmp.Or(address, nearestPCIAddress(entry.follow(".")))
	}
	return address
}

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
