// Package boottest makes boot directories for tests that boot no real machine.
package boottest

import (
	"os"
	"path/filepath"
	"testing"

	"muster/internal/boot/iso"
	"muster/internal/boot/ramdisk"
)

// Dir returns a boot directory with a real ISO for each architecture. Its kernel is the text "ARCH kernel", and so on.
func Dir(t testing.TB, archs ...ramdisk.Arch) string {
	t.Helper()
	dir := t.TempDir()
	for _, arch := range archs {
		kernel := []byte(arch + " kernel")
		initrd := []byte(arch + " ramdisk")
		image, err := iso.Build(iso.Contents{EFIArch: "x64", Shim: []byte("shim"), GRUB: []byte("GRUB"), Kernel: kernel, Ramdisk: initrd})
		must(t, err)
		must(t, os.Mkdir(filepath.Join(dir, string(arch)), 0o755))
		for file, content := range map[ramdisk.File][]byte{ramdisk.Kernel: kernel, ramdisk.Ramdisk: initrd, ramdisk.ISO: image} {
			must(t, os.WriteFile(filepath.Join(dir, string(arch), string(file)), content, 0o644))
		}
	}
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
