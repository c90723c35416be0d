package ramdisk

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"debug/elf"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ulikunitz/xz"

	"muster/internal/agent/modules"
	"muster/internal/platform/fault"
)

var (
	moduleFile = regexp.MustCompile(`^(.+)\.ko(\.(xz|gz|zst))?$`)
	digits     = regexp.MustCompile(`\d+`)
)

// kernel is a distribution's kernel, installed or merely unpacked.
type kernel struct {
	root    string // under which firmware and certificates are looked for
	version string
	image   string            // the path of vmlinuz
	dir     string            // of its modules
	files   map[string]string // by module name
}

// chooseKernel takes the kernel that the options name. If they name none, it takes the installed one
// where that suits the architecture and has the drivers of servers, and else downloads Debian's.
func chooseKernel(ctx context.Context, options Options, from *packages) (*kernel, error) {
	host := options.hostRoot()
	root := filepath.Clean(cmp.Or(options.KernelRoot, host))
	if root != filepath.Clean(host) || from.arch == "" {
		return findKernel(root, options.KernelVersion)
	}
	var installed *kernel
	if from.arch == HostArch() {
		var err error
		installed, err = findKernel(host, options.KernelVersion)
		if options.KernelVersion != "" {
			return installed, err
		}
	}
	if installed != nil && !strings.Contains(installed.version, "-cloud-") {
		return installed, nil
	}
	unpacked, err := from.unpacked(ctx, kernelPackage(from.arch))
	if err != nil && installed != nil {
		return installed, nil
	}
	if err != nil {
		return nil, fault.NotFound.Errorf("there is no kernel for %s: the package %s is not installed, and %w; unpack a kernel package and give --kernel-root",
			from.arch, kernelPackage(from.arch), err)
	}
	downloaded, err := findKernel(unpacked, options.KernelVersion)
	if err != nil {
		return nil, err
	}
	downloaded.root = host // Firmware and certificates suit any architecture.
	return downloaded, nil
}

func findKernel(root, version string) (*kernel, error) {
	var found []*kernel
	for _, lib := range []string{"usr/lib", "lib"} {
		entries, _ := os.ReadDir(filepath.Join(root, lib, "modules")) // Either may be missing.
		for _, entry := range entries {
			k := &kernel{root: root, version: entry.Name(), dir: filepath.Join(root, lib, "modules", entry.Name())}
			k.image = firstFile(filepath.Join(root, "boot", "vmlinuz-"+k.version), filepath.Join(k.dir, "vmlinuz"))
			if k.image != "" && (version == "" || version == k.version) {
				found = append(found, k)
			}
		}
	}
	if len(found) == 0 {
		return nil, fault.NotFound.Errorf("there is no kernel %s with its modules under %s: install one, such as Debian's linux-image-amd64, or unpack it and give --kernel-root",
			strings.TrimSuffix("vmlinuz-"+version, "-"), root)
	}
	newest := slices.MaxFunc(found, func(a, b *kernel) int { return strings.Compare(sortable(a.version), sortable(b.version)) })
	return newest, newest.listModules()
}

// sortable pads the numbers in a version, so that 6.12 comes after 6.9.
func sortable(version string) string {
	return digits.ReplaceAllStringFunc(version, func(number string) string { return fmt.Sprintf("%010s", number) })
}

// firstFile returns the first path that is a regular file, or "".
func firstFile(paths ...string) string {
	for _, path := range paths {
		if stat, err := os.Stat(path); err == nil && stat.Mode().IsRegular() {
			return path
		}
	}
	return ""
}

func (k *kernel) listModules() error {
	k.files = map[string]string{}
	// Later directories win, so a vendor's driver under updates/ replaces the one under kernel/.
	return filepath.WalkDir(k.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		match := moduleFile.FindStringSubmatch(entry.Name())
		if match != nil && !entry.IsDir() {
			k.files[modules.Name(match[1])] = path
		}
		return nil
	})
}

func (k *kernel) findFirmware(name string) string {
	var paths []string
	for _, lib := range []string{"lib", "usr/lib"} {
		for _, packing := range []string{"", ".xz", ".zst"} {
			paths = append(paths, filepath.Join(k.root, lib, "firmware", name+packing))
		}
	}
	return firstFile(paths...)
}

// module is a kernel module's code, with the facts in its .modinfo section. Reading that
// section, and not modules.dep, lets us build from a package that was never installed.
type module struct {
	modules.Module
	code     []byte
	firmware []string
	machine  elf.Machine
}

func readModule(path string) (m module, err error) {
	if m.code, err = readUnpacked(path); err != nil {
		return m, fmt.Errorf("read %s: %w", path, err)
	}
	file, err := elf.NewFile(bytes.NewReader(m.code))
	if err != nil || file.Section(".modinfo") == nil {
		return m, fault.Invalid.Errorf("%s is not a kernel module", path)
	}
	info, err := file.Section(".modinfo").Data()
	if err != nil {
		return m, fmt.Errorf("read %s: %w", path, err)
	}
	m.machine = file.Machine
	for entry := range strings.SplitSeq(string(info), "\x00") {
		key, value, _ := strings.Cut(entry, "=")
		if value == "" {
			continue
		}
		switch key {
		case "depends":
			m.Depends = strings.Split(modules.Name(value), ",")
		case "alias":
			m.Aliases = append(m.Aliases, value)
		case "firmware":
			m.firmware = append(m.firmware, value)
		}
	}
	return m, nil
}

// readUnpacked reads a file, and decompresses it if its extension says that it is compressed.
func readUnpacked(path string) ([]byte, error) {
	if filepath.Ext(path) == ".zst" {
		return exec.Command("zstd", "--decompress", "--force", "--stdout", "--", path).Output()
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var unpacked io.Reader
	switch filepath.Ext(path) {
	case ".xz":
		unpacked, err = xz.NewReader(bytes.NewReader(data))
	case ".gz":
		unpacked, err = gzip.NewReader(bytes.NewReader(data))
	default:
		return data, nil
	}
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unpacked)
}
