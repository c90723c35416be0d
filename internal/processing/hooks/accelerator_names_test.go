package hooks

import (
	"os"
	"path/filepath"
	"testing"

	"muster/internal/hardware/inventory"
)

func TestAcceleratorsAreNamedWithAndWithoutPCIIDs(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pci.ids")
	t.Setenv("PCIDB_PATH", path)
	expect := func(vendor, product, want string) {
		t.Helper()
		if got := readPCINames().describe(inventory.PCIDevice{VendorID: vendor, ProductID: product}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect("10de", "2235", "NVIDIA Corporation Device 2235")
	expect("1da3", "1020", "Vendor 1da3 Device 1020")

	const ids = "10de  NVIDIA Corporation\n\t2235  GA102GL [A40]\n\t2236  GA102GL [A10]\n1da3  Habana Labs Ltd.\nffff  Illegal Vendor ID\n"
	if err := os.WriteFile(path, []byte(ids), 0o600); err != nil {
		t.Fatal(err)
	}
	expect("0x10DE", "2235", "NVIDIA Corporation GA102GL [A40]")
	expect("10de", "2236", "NVIDIA Corporation GA102GL [A10]")
	expect("1da3", "1020", "Habana Labs Ltd. Device 1020")

	if err := os.WriteFile(path, []byte("10\n\t2"), 0o600); err != nil {
		t.Fatal(err)
	}
	expect("10de", "2235", "NVIDIA Corporation Device 2235")
}
