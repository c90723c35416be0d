package hooks

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"muster/internal/config"
	"muster/internal/hardware/inventory"
	"muster/internal/platform/jsondoc"
)

const maxAccelerators = 128

// accelerators lists the GPUs and the like in properties.accelerators.
var accelerators = hook{name: "accelerators", configure: newAccelerators}

//go:embed accelerators.yaml
var builtInAccelerators []byte

// knownAccelerators holds each device's description, by model.
type knownAccelerators map[string]jsondoc.Object

func newAccelerators(settings config.Processing) (step, error) {
	known, err := loadAccelerators(settings.KnownAccelerators)
	if err != nil {
		return nil, fmt.Errorf("setting inspection.known_accelerators: %s", strings.Join(strings.Fields(err.Error()), " "))
	}
	finder := acceleratorFinder{known: known}
	if settings.KnownAccelerators == "" {
		finder.byClass = true
		finder.names = hostPCINames()
	}
	return finder.list, nil
}

// acceleratorFinder knows which PCI devices are accelerators.
type acceleratorFinder struct {
	known   knownAccelerators
	byClass bool // also list the devices whose class says so; a site's own list is complete
	names   pciNames
}

// describe returns a device's entry in the property, or nil if it is no accelerator.
func (f acceleratorFinder) describe(device inventory.PCIDevice) jsondoc.Object {
	if entry, ok := f.known[device.Model()]; ok {
		return jsondoc.CloneObject(entry)
	}
	if !f.byClass || !device.IsAccelerator() {
		return nil
	}
	return jsondoc.Object{
		"vendor_id":   printable(inventory.PCIID(device.VendorID)),
		"device_id":   printable(inventory.PCIID(device.ProductID)),
		"type":        device.Kind(),
		"device_info": f.names.describe(device),
	}
}

func loadAccelerators(path string) (known knownAccelerators, err error) {
	data := builtInAccelerators
	if path != "" {
		data, err = os.ReadFile(path)
		if err != nil {
			return nil, err
		}
	}
	// The file is decoded twice: the IDs as text, so that an unquoted 0302 or 1e30
	// does not become a number, and then each entry with all its keys.
	var ids struct {
		Devices []struct {
			Vendor string `yaml:"vendor_id"`
			Device string `yaml:"device_id"`
		} `yaml:"pci_devices"`
	}
	var whole struct {
		Devices []map[string]any `yaml:"pci_devices"`
	}
	if err := errors.Join(yaml.Unmarshal(data, &ids), yaml.Unmarshal(data, &whole)); err != nil {
		return nil, err
	}
	if len(ids.Devices) == 0 || len(ids.Devices) != len(whole.Devices) {
		return nil, errors.New("the file needs a list named pci_devices, with no empty entries")
	}
	known = knownAccelerators{}
	for i, id := range ids.Devices {
		if id.Vendor == "" || id.Device == "" {
			return nil, fmt.Errorf("entry %d needs vendor_id and device_id", i+1)
		}
		whole.Devices[i]["vendor_id"] = id.Vendor
		whole.Devices[i]["device_id"] = id.Device
		var entry jsondoc.Object
		if err := jsondoc.Convert(whole.Devices[i], &entry); err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
		device := inventory.PCIDevice{VendorID: id.Vendor, ProductID: id.Device}
		known[device.Model()] = entry
	}
	return known, nil
}

func (f acceleratorFinder) list(s *state) error {
	if len(s.report.PCIDevices) == 0 {
		return nil
	}
	// The ramdisk's order varies between boots, and the property should not.
	devices := slices.SortedStableFunc(slices.Values(s.report.PCIDevices), func(a, b inventory.PCIDevice) int {
		return strings.Compare(a.Bus, b.Bus)
	})
	found := []any{}
	for _, device := range devices {
		entry := f.describe(device)
		if entry == nil {
			continue
		}
		if len(found) == maxAccelerators {
			s.warnings.Addf("only the first %d accelerators were listed", maxAccelerators)
			break
		}
		if device.Bus != "" {
			entry["pci_address"] = printable(device.Bus)
		}
		found = append(found, entry)
	}
	if !s.report.Complete(inventory.ListPCIDevices) || s.fromBMC && !mayReplaceFromBMC(s, found) {
		return nil
	}
	s.node.Properties["accelerators"] = found
	return nil
}

// mayReplaceFromBMC reports whether the accelerators that a BMC shows are as good as those that the node has.
// A BMC may leave cards out, and often lacks the PCI addresses that a ramdisk finds.
func mayReplaceFromBMC(s *state, found []any) bool {
	if len(found) == 0 {
		return false
	}
	listed, _ := s.node.Properties["accelerators"].([]any)
	return countAddressed(found) >= countAddressed(listed)
}

func countAddressed(entries []any) (count int) {
	for _, item := range entries {
		if entry, _ := item.(jsondoc.Object); entry["pci_address"] != nil {
			count++
		}
	}
	return count
}
