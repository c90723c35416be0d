// Package agent writes and delivers a ramdisk's report, in ironic-python-agent's format.
package agent

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"maps"
	"slices"
	"strings"

	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
)

// minRootDisk is the smallest disk that is proposed for the operating system.
const minRootDisk = 4 << 30

// Report is the body of the callback.
type Report struct {
	Inventory     inventory.Inventory   `json:"inventory"`
	RootDisk      *inventory.Disk       `json:"root_disk,omitempty"`
	BootInterface *string               `json:"boot_interface"`
	PCIDevices    []inventory.PCIDevice `json:"pci_devices"`
	Health        *health.Readings      `json:"health,omitempty"`
	CanTest       bool                  `json:"can_test,omitempty"` // the ramdisk would follow a health.Order
	Tests         *health.TestResults   `json:"tests,omitempty"`
	Configuration Configuration         `json:"configuration"`
	Logs          []byte                `json:"logs,omitempty"` // a .tar.gz
	Error         *string               `json:"error"`
}

// Configuration says what made the report.
type Configuration struct {
	Collectors []string  `json:"collectors"`
	Managers   []Manager `json:"managers"`
}

// Manager is a program that collected hardware.
type Manager struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// NewReport describes a machine, filling in the keys that follow from its inventory.
func NewReport(manager string, found inventory.Inventory, pci []inventory.PCIDevice) Report {
	r := Report{
		Inventory:  found,
		RootDisk:   rootDisk(found.Disks),
		PCIDevices: append([]inventory.PCIDevice{}, pci...), // never null in JSON
		Configuration: Configuration{
			Collectors: []string{"default", "logs", "pci-devices"},
			Managers:   []Manager{{Name: manager, Version: "1"}},
		},
	}
	if found.Boot.PXEInterface != "" {
		r.BootInterface = &found.Boot.PXEInterface
	}
	return r
}

// rootDisk proposes the smallest disk that is large enough, and of equal ones the first by name.
func rootDisk(disks []inventory.Disk) *inventory.Disk {
	candidates := slices.DeleteFunc(slices.Clone(disks), func(d inventory.Disk) bool { return d.Size < minRootDisk })
	if len(candidates) == 0 {
		return nil
	}
	smallest := slices.MinFunc(candidates, func(a, b inventory.Disk) int {
		return cmp.Or(cmp.Compare(a.Size, b.Size), cmp.Compare(a.Name, b.Name))
	})
	return &smallest
}

// Fail marks the report as incomplete, which fails the inspection.
func (r *Report) Fail(reasons ...string) {
	r.Error = new("The following errors were encountered:\n* " + strings.Join(reasons, "\n* "))
}

// Archive packs files, by name, for Report.Logs. The same files give the same bytes.
func Archive(files map[string][]byte) []byte {
	// None of these writes to memory can fail.
	var packed bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name]))})
		_, _ = archive.Write(files[name])
	}
	archive.Close()
	zipped.Close()
	return packed.Bytes()
}
