package ramdisk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"muster/internal/boot/iso"
)

// loader is where Debian keeps a boot loader.
type loader struct {
	file          File
	debianPackage string
	path          string
}

func loadersOf(arch Arch) []loader {
	names := architectures[arch]
	grubPackage := "grub-efi-" + names.debian + "-signed"
	grubDir := "usr/lib/grub/" + names.grub + "-efi-signed/"
	loaders := []loader{
		{Shim, "shim-signed", "usr/lib/shim/shim" + names.efi + ".efi.signed"},
		{NetGRUB, grubPackage, grubDir + "grubnet" + names.efi + ".efi.signed"},
		{CDGRUB, grubPackage, grubDir + "gcd" + names.efi + ".efi.signed"},
	}
	if arch == X86_64 {
		loaders = append(loaders,
			loader{IPXEBIOS, "ipxe", "usr/lib/ipxe/undionly.kpxe"},
			loader{IPXEUEFI, "ipxe", "usr/lib/ipxe/snponly.efi"})
	}
	return loaders
}

// packagesFor names the packages that a loader or the ISO comes from, or returns "".
func packagesFor(arch Arch, file File) string {
	if file == ISO {
		return packagesFor(arch, Shim) + " and " + packagesFor(arch, CDGRUB)
	}
	for _, l := range loadersOf(arch) {
		if l.file == file {
			return "the package " + l.debianPackage
		}
	}
	return ""
}

// MissingFile is a boot loader that could not be had.
type MissingFile struct {
	File    File   `json:"file"`
	Package string `json:"package"`
	Reason  string `json:"reason"`
}

// addLoaders copies the loaders that can be had, and lists the others. One that an earlier build left is kept.
func (b *builder) addLoaders(ctx context.Context, dir Dir) error {
	for _, l := range loadersOf(b.arch) {
		program, reason := b.readLoader(ctx, l)
		if reason == nil {
			if err := replaceFile(dir.place(b.arch, l.file), program); err != nil {
				return err
			}
		}
		if dir.Has(b.arch, l.file) {
			b.result.Files[l.file] = dir.place(b.arch, l.file)
		} else {
			b.result.Missing = append(b.result.Missing, MissingFile{File: l.file, Package: l.debianPackage, Reason: reason.Error()})
		}
	}
	return nil
}

// readLoader looks under the kernel root, then among the installed packages, and then in a downloaded one.
func (b *builder) readLoader(ctx context.Context, l loader) ([]byte, error) {
	if path := firstFile(filepath.Join(b.kernel.root, l.path), filepath.Join(b.hostRoot, l.path)); path != "" {
		return os.ReadFile(path)
	}
	root, err := b.packages.unpacked(ctx, l.debianPackage)
	if err != nil {
		return nil, fmt.Errorf("it is not installed, and %w", err)
	}
	return os.ReadFile(filepath.Join(root, l.path))
}

// addISO makes the ISO, if its loaders are there.
func (b *builder) addISO(dir Dir, kernel, ramdisk []byte) error {
	path := dir.place(b.arch, ISO)
	if !dir.Has(b.arch, Shim) || !dir.Has(b.arch, CDGRUB) {
		return os.RemoveAll(path) // An earlier one would boot an earlier ramdisk.
	}
	shim, shimErr := os.ReadFile(dir.place(b.arch, Shim))
	grub, grubErr := os.ReadFile(dir.place(b.arch, CDGRUB))
	if err := errors.Join(shimErr, grubErr); err != nil {
		return err
	}
	image, err := iso.Build(iso.Contents{EFIArch: architectures[b.arch].efi, Shim: shim, GRUB: grub, Kernel: kernel, Ramdisk: ramdisk})
	if err != nil {
		return err
	}
	b.result.Files[ISO] = path
	return replaceFile(path, image)
}
