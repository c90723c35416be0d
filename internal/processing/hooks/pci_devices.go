package hooks

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"muster/internal/config"
	"muster/internal/hardware/inventory"
)

// pciDevices counts the devices that have an alias, in a capability of that name.
var pciDevices = hook{name: "pci-devices", configure: newPCIDevices}

func newPCIDevices(settings config.Processing) (step, error) {
	names := map[string]string{} // by model
	for _, text := range settings.PCIDeviceAlias {
		var alias map[string]string
		err := json.Unmarshal([]byte(text), &alias)
		device := inventory.PCIDevice{VendorID: alias["vendor_id"], ProductID: alias["product_id"]}
		hasIDs := device.VendorID != "" && device.ProductID != ""
		valid := err == nil && len(alias) == 3 && hasIDs && isCapabilityName(alias["name"])
		if !valid {
			return nil, fmt.Errorf(`setting inspection.pci_device_alias: %q is not like {"vendor_id": "10de", "product_id": "1eb8", "name": "gpu"}`, text)
		}
		names[device.Model()] = alias["name"]
	}
	return func(s *state) error {
		if len(names) > 0 && !s.report.Complete(inventory.ListPCIDevices) {
			s.warnings.Addf("the PCI devices were not counted: some could not be read")
			return nil
		}
		counts := map[string]int{}
		for _, device := range s.report.PCIDevices {
			if name, ok := names[device.Model()]; ok {
				counts[name]++
			}
		}
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			if err := s.node.SetCapability(name, strconv.Itoa(counts[name])); err != nil {
				return err
			}
		}
		return nil
	}, nil
}
