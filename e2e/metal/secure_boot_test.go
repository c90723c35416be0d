//go:build linux

package metal

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"

	"muster/e2e/harness"
	"muster/internal/boot/ramdisk"
	"muster/internal/testenv/lab"
)

// The other boots with Secure Boot on would pass just as well if nothing were verified.
func TestBootOfAChangedKernelIsRefused(t *testing.T) {
	lab.OnlyInE2EBoot(t)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path := t.TempDir()
	lab.BuildBootFiles(t, path, ramdisk.X86_64)
	dir, err := ramdisk.Open(path)
	must(err)
	image, err := dir.OpenISO(ramdisk.X86_64, ramdisk.Entry{CallbackURL: "http://192.0.2.1/", ExtraParams: "console=ttyS0"})
	must(err)
	defer image.Close()
	disc, err := io.ReadAll(image)
	must(err)
	kernelPath, err := dir.Path(ramdisk.X86_64, ramdisk.Kernel)
	must(err)
	kernel, err := os.ReadFile(kernelPath)
	must(err)
	disc[bytes.Index(disc, kernel)+len(kernel)/2] ^= 1

	vm := lab.NewNetwork(t).StartMachine(1, lab.Machine{Firmware: lab.UEFI, SecureBoot: true, CD: true})
	vm.BootFromCD(harness.WriteFile(t, "changed.iso", string(disc)))
	lab.Eventually(t, "shim refuses the kernel", func() bool { return strings.Contains(vm.Console(), "bad shim signature") })
}
