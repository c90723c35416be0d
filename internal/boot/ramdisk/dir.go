package ramdisk

import (
	"os"
	"path/filepath"
	"slices"

	"muster/internal/boot/iso"
	"muster/internal/platform/fault"
)

// File is one of an architecture's boot files, by its name in the boot directory.
type File string

// The boot files.
const (
	Kernel   File = "kernel"
	Ramdisk  File = "ramdisk"
	IPXEBIOS File = "undionly.kpxe"
	IPXEUEFI File = "snponly.efi"  // unsigned
	Shim     File = "shim.efi"     // signed; it loads Arch.GRUBName
	NetGRUB  File = "grub-net.efi" // signed; it reads /grub/grub.cfg by TFTP
	CDGRUB   File = "grub-cd.efi"  // signed
	ISO      File = "inspect.iso"  // without parameters; see Dir.OpenISO
)

// Dir is a directory that Build wrote, with a subdirectory for each architecture.
// Nothing is remembered of it, so it can be built again while Muster runs.
type Dir struct{ path string }

// Open checks that a directory holds a kernel and a ramdisk for some architecture.
func Open(path string) (Dir, error) {
	dir := Dir{path: path}
	if _, err := os.ReadDir(path); err != nil {
		return Dir{}, fault.NotFound.Errorf("cannot read the boot files (%w); make them with: muster ramdisk build --dir %s", err, path)
	}
	if len(dir.Archs()) == 0 {
		return Dir{}, fault.NotFound.Errorf("%[1]s holds no boot files; make them with: muster ramdisk build --dir %[1]s", path)
	}
	return dir, nil
}

// Archs lists the architectures that have a kernel and a ramdisk, x86-64 first.
func (d Dir) Archs() []Arch {
	return slices.DeleteFunc([]Arch{X86_64, ARM64}, func(arch Arch) bool { return !d.Has(arch, Kernel) || !d.Has(arch, Ramdisk) })
}

// Has reports whether a file is there.
func (d Dir) Has(arch Arch, file File) bool {
	return d.path != "" && firstFile(d.place(arch, file)) != ""
}

// Path returns where a file is. If it is not there, the error says how to get it.
func (d Dir) Path(arch Arch, file File) (string, error) {
	if d.Has(arch, file) {
		return d.place(arch, file), nil
	}
	if d.path == "" {
		return "", fault.NotFound.Errorf("there is no boot directory: make one with muster ramdisk build, and set boot.dir")
	}
	remedy := "run: muster ramdisk build --arch " + string(arch) + " --dir " + d.path
	if from := packagesFor(arch, file); from != "" {
		remedy = "it needs " + from + "; " + remedy
	} else if file == IPXEBIOS || file == IPXEUEFI {
		remedy = "Debian has no iPXE for " + string(arch)
	}
	return "", fault.NotFound.Errorf("%s is missing: %s", d.place(arch, file), remedy)
}

// OpenISO opens the architecture's ISO, with the entry's parameters laid over it. The entry needs no Kernel or Ramdisk.
func (d Dir) OpenISO(arch Arch, entry Entry) (*iso.Image, error) {
	path, err := d.Path(arch, ISO)
	if err != nil {
		return nil, err
	}
	entry.Kernel = iso.KernelPath
	entry.Ramdisk = iso.RamdiskPath
	return iso.Open(path, entry.GRUBConfig())
}

func (d Dir) place(arch Arch, file File) string {
	return filepath.Join(d.path, string(arch), string(file))
}
