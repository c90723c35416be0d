//go:build linux

package ramdisk_test

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/internal/boot/ramdisk"
	"muster/internal/testenv/needs"
)

// repository is a directory of packages, and the only source that the real apt knows during a test.
type repository struct {
	t   *testing.T
	dir string
}

func newRepository(t *testing.T) repository {
	needs.Program(t, "apt-get", "apt")
	r := repository{t: t, dir: t.TempDir()}
	etc := t.TempDir()
	write(t, etc+"/sources.list", []byte("deb [trusted=yes] copy:"+r.dir+" ./\n"))
	write(t, etc+"/config", fmt.Appendf(nil, "Dir::Etc %q;\nAPT::Sandbox::User \"root\";\nAPT::Update::Post-Invoke {\"touch %s/hook-ran\";};\n", etc, r.dir))
	write(t, r.dir+"/Packages", nil)
	t.Setenv("APT_CONFIG", etc+"/config")
	return r
}

// publish adds a package. Each of its files holds the package's name and version.
func (r repository) publish(name, version, arch, depends string, files ...string) {
	t := r.t
	root := t.TempDir()
	control := fmt.Sprintf("Package: %s\nVersion: %s\nArchitecture: %s\nMaintainer: none\nDescription: for a test\n", name, version, arch)
	if depends != "" {
		control += "Depends: " + depends + "\n"
	}
	write(t, root+"/DEBIAN/control", []byte(control))
	for _, file := range files {
		write(t, filepath.Join(root, file), []byte(name+" "+version))
	}
	deb := name + version + arch + ".deb"
	if output, err := exec.Command("dpkg-deb", "--build", "-Znone", root, filepath.Join(r.dir, deb)).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	content := read(t, filepath.Join(r.dir, deb))
	entry := fmt.Sprintf("%sFilename: %s\nSize: %d\nSHA256: %x\n\n", control, deb, len(content), sha256.Sum256([]byte(content)))
	write(t, r.dir+"/Packages", []byte(read(t, r.dir+"/Packages")+entry))
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

// agentFor is the header of a program, which is all that a build looks at.
func agentFor(t *testing.T, arch ramdisk.Arch) string {
	machine := map[ramdisk.Arch]elf.Machine{ramdisk.X86_64: elf.EM_X86_64, ramdisk.ARM64: elf.EM_AARCH64}[arch]
	header := elf.Header64{Type: uint16(elf.ET_EXEC), Machine: uint16(machine), Version: 1, Ehsize: 64}
	copy(header.Ident[:], "\x7fELF\x02\x01\x01")
	var program bytes.Buffer
	must(t, binary.Write(&program, binary.LittleEndian, header))
	path := filepath.Join(t.TempDir(), "agent")
	write(t, path, program.Bytes())
	return path
}

func needX86Host(t *testing.T) {
	if ramdisk.HostArch() != ramdisk.X86_64 {
		needs.Skip(t, "needs an x86-64 host")
	}
}

func missingPackages(result ramdisk.Result) (names []string) {
	for _, missing := range result.Missing {
		names = append(names, missing.Package)
	}
	return slices.Compact(names)
}

func TestTheOtherArchitectureIsDownloaded(t *testing.T) {
	needX86Host(t)
	const shim = "usr/lib/shim/shimaa64.efi.signed"
	repo := newRepository(t)
	options := ramdisk.Options{Arch: ramdisk.ARM64, Agent: agentFor(t, ramdisk.ARM64), HostRoot: t.TempDir(), Cache: t.TempDir(), Output: t.TempDir()}
	build := func() ramdisk.Result {
		t.Helper()
		result, err := ramdisk.Build(t.Context(), options)
		must(t, err)
		return result
	}
	if _, err := ramdisk.Build(t.Context(), options); err == nil || !strings.Contains(err.Error(), "the package linux-image-arm64") {
		t.Errorf("without a kernel: %v", err)
	}

	repo.publish("linux-image-arm64", "1", "arm64", "linux-image-6.1-arm64")
	repo.publish("linux-image-6.1-arm64", "1", "arm64", "", "boot/vmlinuz-6.1-arm64", "lib/modules/6.1-arm64/modules.order")
	repo.publish("shim-signed", "1", "arm64", "", shim)
	repo.publish("shim-signed", "9", "amd64", "", shim)
	result := build()
	if result.KernelVersion != "6.1-arm64" || read(t, result.Files[ramdisk.Shim]) != "shim-signed 1" ||
		!slices.Equal(missingPackages(result), []string{"grub-efi-arm64-signed"}) {
		t.Errorf("without GRUB: %+v", result)
	}
	dir, err := ramdisk.Open(options.Output)
	must(t, err)
	if _, err := dir.Path(ramdisk.ARM64, ramdisk.ISO); err == nil || !strings.Contains(err.Error(), "grub-efi-arm64-signed") {
		t.Errorf("the ISO without GRUB: %v", err)
	}

	repo.publish("shim-signed", "2", "arm64", "", shim)
	repo.publish("grub-efi-arm64-signed", "1", "arm64", "", "usr/lib/grub/arm64-efi-signed/gcdaa64.efi.signed", "usr/lib/grub/arm64-efi-signed/grubnetaa64.efi.signed")
	result = build()
	if len(result.Missing) > 0 || read(t, result.Files[ramdisk.Shim]) != "shim-signed 2" || !dir.Has(ramdisk.ARM64, ramdisk.ISO) {
		t.Errorf("with a newer shim, and GRUB: %+v", result)
	}
	for path, why := range map[string]string{options.Output + "/kernel": "is for this host's architecture", repo.dir + "/hook-ran": "shows that the host's hooks ran"} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s exists, and %s", path, why)
		}
	}

	must(t, os.RemoveAll(repo.dir))
	options.Output = t.TempDir()
	if result := build(); len(result.Missing) > 0 {
		t.Errorf("from the cache alone: %+v", result)
	}
	options.Cache = t.TempDir()
	if _, err := ramdisk.Build(t.Context(), options); err == nil || !strings.Contains(err.Error(), "apt-get update: Failed to fetch") {
		t.Errorf("without the repository or a cache: %v", err)
	}
}

func TestAMissingLoaderFailsNoBuild(t *testing.T) {
	needX86Host(t)
	host := t.TempDir()
	for _, file := range []string{"boot/vmlinuz-6.1", "lib/modules/6.1/modules.order", "usr/lib/ipxe/undionly.kpxe", "usr/lib/ipxe/snponly.efi"} {
		write(t, filepath.Join(host, file), []byte(file))
	}
	output := t.TempDir()
	options := ramdisk.Options{Agent: agentFor(t, ramdisk.X86_64), HostRoot: host, Cache: t.TempDir(), Offline: true, Output: output}
	result, err := ramdisk.Build(t.Context(), options)
	must(t, err)
	if result.Kernel != output+"/kernel" || read(t, result.Kernel) != "boot/vmlinuz-6.1" || read(t, output+"/ramdisk") != read(t, result.Files[ramdisk.Ramdisk]) ||
		read(t, result.Files[ramdisk.IPXEBIOS]) != "usr/lib/ipxe/undionly.kpxe" ||
		!slices.Equal(missingPackages(result), []string{"shim-signed", "grub-efi-amd64-signed"}) {
		t.Errorf("result = %+v", result)
	}

	options.Arch = ramdisk.ARM64
	if _, err := ramdisk.Build(t.Context(), options); err == nil || !strings.Contains(err.Error(), "GOARCH=arm64 go build -o muster-agent-arm64") {
		t.Errorf("with the wrong agent: %v", err)
	}
}

func TestACloudKernelIsTheLastResort(t *testing.T) {
	needX86Host(t)
	repo := newRepository(t)
	host := t.TempDir()
	write(t, host+"/boot/vmlinuz-6.1-cloud-amd64", []byte("few drivers"))
	write(t, host+"/lib/modules/6.1-cloud-amd64/modules.order", nil)
	options := ramdisk.Options{Agent: agentFor(t, ramdisk.X86_64), HostRoot: host, Cache: t.TempDir(), Output: t.TempDir()}
	for _, want := range []string{"6.1-cloud-amd64", "6.1-amd64"} {
		if result, err := ramdisk.Build(t.Context(), options); err != nil || result.KernelVersion != want {
			t.Errorf("got %q, %v; want %q", result.KernelVersion, err, want)
		}
		repo.publish("linux-image-amd64", "1", "amd64", "", "boot/vmlinuz-6.1-amd64", "lib/modules/6.1-amd64/modules.order")
	}
}
