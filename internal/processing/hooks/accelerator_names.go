package hooks

import (
	"cmp"
	"sync"

	"github.com/jaypipes/pcidb"

	"muster/internal/hardware/inventory"
)

// pciNames holds the names of vendors by ID, such as 10de, and of devices by model, such as 10de:2235.
type pciNames map[string]string

var hostPCINames = sync.OnceValue(readPCINames)

// readPCINames reads the host's pci.ids. Without that file there are no names, which only makes descriptions poorer.
func readPCINames() (names pciNames) {
	defer func() {
		if recover() != nil { // The library panics on a damaged file.
			names = nil
		}
	}()
	// The library downloads a missing file if the environment says so, unless it is told not to.
	db, err := pcidb.New(&pcidb.WithOption{EnableNetworkFetch: new(false)})
	if err != nil {
		return nil
	}
	names = pciNames{}
	for _, vendor := range db.Vendors {
		names[vendor.ID] = vendor.Name
		for _, product := range vendor.Products {
			names[vendor.ID+":"+product.ID] = product.Name
		}
	}
	return names
}

// describe names a device as lspci does, with IDs for the names that are missing.
func (names pciNames) describe(device inventory.PCIDevice) string {
	vendorID := inventory.PCIID(device.VendorID)
	vendor := cmp.Or(names[vendorID], device.GPUMaker(), "Vendor "+vendorID)
	product := cmp.Or(names[device.Model()], inventory.Known(device.Name), "Device "+inventory.PCIID(device.ProductID))
	return printable(vendor + " " + product)
}
