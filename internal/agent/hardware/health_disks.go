//go:build linux

package hardware

import (
	"errors"
	"slices"
	"strings"

	"muster/internal/agent/hardware/smart"
	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
)

// raidDrivers are of the controllers that hide their drives behind volumes.
var raidDrivers = []string{"megaraid_sas", "mpi3mr", "smartpqi", "hpsa", "aacraid"}

func (t tree) diskProbes(found inventory.Inventory) []probe {
	var probes []probe
	for _, disk := range found.Volumes() {
		read := func() (health.Readings, error) {
			data, err := t.readSMART(disk)
			if err != nil {
				return health.Readings{}, err
			}
			return health.Readings{Disks: []health.Disk{data}}, nil
		}
		probes = append(probes, probe{check: health.CheckSMART, part: disk.Name, read: read})
	}
	if probes == nil {
		return []probe{unmeasurable(health.CheckSMART, "", "no disk was found")}
	}
	return probes
}

func (t tree) readSMART(disk inventory.Disk) (data health.Disk, err error) {
	data.Name = disk.Name
	device := string(t.at(disk.Name))
	switch {
	case disk.Transport == "nvme":
		data.NVMe, err = smart.ReadNVMe(device)
	case disk.Transport == "usb": // Some bridges hang at a command that they do not know.
		err = errors.New("SMART data is not read over USB")
	case disk.Transport == "sata", disk.Vendor == "ATA": // SAS controllers give SATA drives that vendor.
		data.ATA, err = smart.ReadATA(device)
	default:
		err = errors.New(t.whyNoSMART(disk))
	}
	return data, err
}

func (t tree) whyNoSMART(disk inventory.Disk) string {
	path := t.follow("sys/block/" + strings.TrimPrefix(disk.Name, "/dev/"))
	driver := t.at("sys/bus/pci/devices").at(nearestPCIAddress(path)).follow("driver").name()
	switch {
	case disk.IsSoftwareRAID():
		return "it is a software RAID; its members are read"
	case slices.Contains(raidDrivers, driver):
		return "it is behind a RAID controller (" + driver + "), which hides its drives' SMART data"
	case disk.Transport == "sas":
		return "this ramdisk does not read the health of SAS drives"
	case disk.Transport == "fc":
		return "it is a SAN volume, which has no SMART data"
	case strings.Contains(string(path), "/virtio"):
		return "it is a virtio disk, which has no SMART data"
	}
	return "it is neither an NVMe nor a SATA drive"
}
