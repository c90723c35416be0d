// Package agent writes and delivers a ramdisk's report, in ironic-python-agent's format.
package agent

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
	"muster/internal/platform/jsondoc"
)

// Report is the body of the callback.
type Report struct {
	Inventory     inventory.Inventory     `json:"inventory"`
	RootDisk      *inventory.Disk         `json:"root_disk,omitempty"`
	BootInterface *string                 `json:"boot_interface"`
	PCIDevices    []inventory.PCIDevice   `json:"pci_devices"`
	NUMA          *inventory.NUMATopology `json:"numa_topology,omitempty"`
	Unread        []inventory.Unread      `json:"unread,omitempty"`
	Health        *health.Readings        `json:"health,omitempty"`
	CanTest       bool                    `json:"can_test,omitempty"` // the ramdisk would follow a health.Order
	Tests         *health.TestResults     `json:"tests,omitempty"`
	Configuration Configuration           `json:"configuration"`
	Logs          []byte                  `json:"logs,omitempty"` // a .tar.gz
	Error         *string                 `json:"error"`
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

// AddNUMA adds the machine's NUMA nodes, if they are known.
func (r *Report) AddNUMA(topology *inventory.NUMATopology) {
	if topology != nil {
		r.NUMA = topology
		r.Configuration.Collectors = append(r.Configuration.Collectors, "numa-topology")
	}
}

// MarshalJSON leaves out what could not be read. An empty list or a 0 would look like lost parts to a policy,
// and to a service that does not know the key unread.
func (r Report) MarshalJSON() ([]byte, error) {
	type plain Report // has no methods, so that Marshal does not call this one again
	if len(r.Unread) == 0 {
		return json.Marshal(plain(r))
	}
	var doc jsondoc.Object
	if err := jsondoc.Convert(plain(r), &doc); err != nil {
		return nil, err
	}
	found := doc["inventory"].(jsondoc.Object)
	for _, unread := range r.Unread {
		switch {
		case unread.List == inventory.ListProcessors:
			found["cpu"] = jsondoc.Object{"architecture": r.Inventory.CPU.Architecture}
		case unread.List == inventory.ListDisks && len(r.Inventory.Disks) == 0:
			delete(found, "disks")
		case unread.List == inventory.ListInterfaces && len(r.Inventory.Interfaces) == 0:
			delete(found, "interfaces")
		case unread.List == inventory.ListPCIDevices:
			delete(doc, "pci_devices")
		}
	}
	return json.Marshal(doc)
}

// rootDisk proposes the smallest real disk that is large enough, and of equal ones the first by name.
func rootDisk(disks []inventory.Disk) *inventory.Disk {
	i := inventory.DefaultRootDisk(disks)
	if i < 0 {
		return nil
	}
	return new(disks[i])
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
