package inventory

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	// kernelDevice matches the block devices that are memory, a file, a floppy or an optical drive.
	kernelDevice = regexp.MustCompile(`^/dev/(zram|ram|loop|fd|sr)\d+$`)
	// virtualMedia matches the vendor and model of a BMC's drive. It leaves out a plain
	// "Virtual Disk", which is also what hypervisors and RAID controllers call their volumes.
	virtualMedia = regexp.MustCompile(`virtual ?(floppy|fdd|cd|dvd|hdisk|media|flash)|\b(idrac|drac\d?|openbmc|vkvm|vfdd|vdvd|vhdd)\b`)
	// virtualUSBMedia matches what gives a BMC's drive away once it is known to be on USB.
	virtualUSBMedia = regexp.MustCompile(`virtual|remote|redirect|mapped|gadget|floppy|lun \d+ media|` +
		`\b(i?bmc|ipmi|kvm|vmedia|ami|american megatrends|aten|avocent|peppercon|aspeed|xcc|imm|irmc|cimc)\b`)

	sanPath       = regexp.MustCompile(`(^|[-/])(fc|iscsi|sas)-`)
	lunInPath     = regexp.MustCompile(`-lun-(\w+)$`)
	nvmeNamespace = regexp.MustCompile(`^/dev/nvme\d+n(\d+)$`)
)

// IsReal reports whether the device is storage that belongs to the machine. A BMC's virtual
// media and an empty card reader are not: they come and go, and hold nothing of the machine's.
func (d Disk) IsReal() bool {
	const smallestUSBDisk = 64 << 20
	label := normalize(strings.ReplaceAll(d.Vendor+" "+d.Model, "_", " "))
	if d.RedfishPath != "" {
		label += " " + normalize(d.Name) // A BMC may give nothing but a name.
	}
	switch {
	case kernelDevice.MatchString(d.Name), virtualMedia.MatchString(label):
		return false
	case d.isOn("usb"):
		return d.Size >= smallestUSBDisk && !virtualUSBMedia.MatchString(label)
	}
	return true
}

// isOn reports whether the disk is on a bus. Older ramdisks show that only in by_path.
func (d Disk) isOn(bus string) bool {
	return strings.EqualFold(d.Transport, bus) || strings.Contains(d.ByPath, "-"+bus+"-")
}

// IsSoftwareRAID reports whether the ramdisk assembled the device from other disks.
func (d Disk) IsSoftwareRAID() bool { return strings.HasPrefix(d.Name, "/dev/md") }

// Volumes returns the real disks, with several paths to one volume counted once.
func (i Inventory) Volumes() []Disk {
	type identity struct {
		wwn, serial, unit string
		size              int64
	}
	var volumes []Disk
	seen := map[identity]bool{}
	for _, disk := range i.Disks {
		id := identity{wwn: disk.WorldWideName(), serial: Known(disk.Serial), unit: disk.unit(), size: disk.Size}
		if seen[id] || !disk.IsReal() {
			continue
		}
		volumes = append(volumes, disk)
		if id.wwn != "" || id.serial != "" { // disks without identifiers all count
			seen[id] = true
		}
	}
	return volumes
}

// unit tells apart disks that have one serial, such as the namespaces of an NVMe drive, the
// volumes of an array or the bays of a USB enclosure. It is the same for all paths to one volume.
func (d Disk) unit() string {
	transport := strings.ToLower(d.Transport)
	namespace := nvmeNamespace.FindStringSubmatch(d.Name)
	isRemote := slices.Contains([]string{"fc", "fcoe", "iscsi", "sas", "srp", "tcp", "rdma"}, transport) || sanPath.MatchString(d.ByPath)
	switch {
	case d.RedfishPath != "":
		return d.RedfishPath
	case d.isOn("usb"), d.isOn("ata"), transport == "sata": // These have one path, whatever their WWN says.
		return d.place()
	case d.WorldWideName() != "":
		return ""
	case namespace != nil && isRemote:
		return namespace[1]
	case namespace != nil:
		return d.ByPath + d.Name
	case d.ByPath != "" && !isRemote:
		return d.ByPath
	}
	return d.lun()
}

// lun returns the volume's number on its SCSI target, or "".
func (d Disk) lun() string {
	if match := lunInPath.FindStringSubmatch(d.ByPath); match != nil {
		return match[1]
	}
	return d.HCTL[strings.LastIndexByte(d.HCTL, ':')+1:]
}

// place says where the disk is attached, in the most lasting terms that the report has.
func (d Disk) place() string { return cmp.Or(d.ByPath, d.RedfishPath, d.Name) }

// WorldWideName returns the WWN with its extension, as a RAID controller gives all its volumes one WWN.
func (d Disk) WorldWideName() string {
	if full := Known(d.WWNWithExtension); full != "" {
		return strings.ToLower(full)
	}
	return strings.ToLower(Known(d.WWN) + strings.TrimPrefix(Known(d.WWNVendorExtension), "0x"))
}

// DefaultRootDisk returns the index of the disk to boot from when there are no hints, or -1. By
// ironic-python-agent's rule it is the smallest of at least 4 GiB, and of equal ones the first by name.
func DefaultRootDisk(disks []Disk) int {
	const smallest = 4 * GiB
	best := -1
	for i, d := range disks {
		if d.Size < smallest || !d.IsReal() {
			continue
		}
		if best < 0 || cmp.Or(cmp.Compare(d.Size, disks[best].Size), cmp.Compare(d.Name, disks[best].Name)) < 0 {
			best = i
		}
	}
	return best
}
