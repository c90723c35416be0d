package ramdisk

import (
	"debug/elf"
	"runtime"
	"strings"

	"muster/internal/platform/fault"
)

// Arch is a processor architecture that Muster can boot.
type Arch string

// The architectures.
const (
	X86_64 Arch = "x86_64"
	ARM64  Arch = "arm64"
)

// archNames are what others call an architecture.
type archNames struct {
	debian  string // and Go
	efi     string
	grub    string
	machine elf.Machine
}

var architectures = map[Arch]archNames{
	X86_64: {debian: "amd64", efi: "x64", grub: "x86_64", machine: elf.EM_X86_64},
	ARM64:  {debian: "arm64", efi: "aa64", grub: "arm64", machine: elf.EM_AARCH64},
}

// ParseArch also takes Go's, Debian's and the kernel's names.
func ParseArch(name string) (Arch, error) {
	switch strings.ToLower(name) {
	case "x86_64", "x86-64", "amd64":
		return X86_64, nil
	case "arm64", "aarch64":
		return ARM64, nil
	}
	return "", fault.Invalid.Errorf("there are no boot files for the architecture %q; use %s or %s", name, X86_64, ARM64)
}

// HostArch is this machine's architecture, or "" if Muster cannot boot that.
func HostArch() Arch {
	arch, _ := ParseArch(runtime.GOARCH)
	return arch
}

// GRUBName is the file that shim asks for, in the directory that it came from.
func (a Arch) GRUBName() string { return "grub" + architectures[a].efi + ".efi" }

// archOf returns "" for a machine that is neither.
func archOf(machine elf.Machine) Arch {
	for arch, names := range architectures {
		if names.machine == machine {
			return arch
		}
	}
	return ""
}
