// Package ramdisk builds Muster's inspection ramdisk, and serves the files that a machine boots.
package ramdisk

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"debug/elf"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"muster/internal/agent/modules"
	"muster/internal/platform/fault"
	"muster/internal/platform/spelling"
)

const caBundlePath = "etc/ssl/certs/ca-certificates.crt"

// Options say what to build from.
type Options struct {
	Arch          Arch     // by default the agent's
	Agent         string   // a static muster-agent; by default the installed one
	KernelRoot    string   // holds boot/ and lib/modules/; by default the host's root, or else a downloaded package
	KernelVersion string   // by default the newest
	Modules       []string // loaded on every machine, besides the usual drivers
	CAFile        string   // what the agent trusts for an https callback; by default the bundle under KernelRoot
	HostRoot      string   // where packages are installed; by default /
	Cache         string   // keeps downloaded packages; without it there are none
	Offline       bool     // use the cache as it is
	Output        string   // a directory
}

func (o Options) hostRoot() string { return cmp.Or(o.HostRoot, "/") }

// Result describes what was built.
type Result struct {
	Kernel        string   `json:"kernel"`
	Ramdisk       string   `json:"ramdisk"`
	KernelVersion string   `json:"kernel_version"`
	Modules       []string `json:"modules"`
	// LackFirmware lists the modules that name firmware of which none was found. Some cards need it.
	LackFirmware []string `json:"lack_firmware"`

	Arch    Arch            `json:"arch"`  // empty for one that Muster has no loaders for
	Files   map[File]string `json:"files"` // the paths in the architecture's directory
	Missing []MissingFile   `json:"missing"`
}

type builder struct {
	arch     Arch
	hostRoot string
	packages *packages
	kernel   *kernel
	archive  cpio
	machine  elf.Machine     // the agent's architecture, which the modules must share
	index    modules.Index   // the modules added so far
	firmware map[string]bool // the firmware files added so far
	result   Result
}

// Build writes an architecture's boot files to its subdirectory of the output directory. Unless another
// architecture than this machine's is asked for, the kernel and the ramdisk are in the output directory too.
// A loader that cannot be had is no error. It needs no privileges.
func Build(ctx context.Context, options Options) (Result, error) {
	agent, err := readAgent(options.Agent, options.Arch)
	if err != nil {
		return Result{}, err
	}
	arch := archOf(agent.machine)
	b := builder{
		arch:     arch,
		hostRoot: options.hostRoot(),
		packages: newPackages(options.Cache, arch, options.Offline),
		machine:  agent.machine,
		index:    modules.Index{},
		firmware: map[string]bool{},
		result:   Result{LackFirmware: []string{}, Arch: arch, Files: map[File]string{}, Missing: []MissingFile{}},
	}
	if b.kernel, err = chooseKernel(ctx, options, b.packages); err != nil {
		return Result{}, err
	}
	b.result.KernelVersion = b.kernel.version
	ramdisk, err := b.pack(agent, options)
	if err != nil {
		return Result{}, err
	}
	kernel, err := os.ReadFile(b.kernel.image)
	if err != nil {
		return Result{}, err
	}
	if arch != "" {
		if err := b.writeArchDir(ctx, Dir{path: cmp.Or(options.Output, ".")}, kernel, ramdisk); err != nil {
			return Result{}, err
		}
	}
	if options.Arch == "" || options.Arch == HostArch() {
		err = b.writeImages(options.Output, kernel, ramdisk)
	}
	return b.result, err
}

func (b *builder) writeArchDir(ctx context.Context, dir Dir, kernel, ramdisk []byte) error {
	if err := b.writeImages(filepath.Join(dir.path, string(b.arch)), kernel, ramdisk); err != nil {
		return err
	}
	b.result.Files[Kernel] = b.result.Kernel
	b.result.Files[Ramdisk] = b.result.Ramdisk
	if err := b.addLoaders(ctx, dir); err != nil {
		return err
	}
	return b.addISO(dir, kernel, ramdisk)
}

func (b *builder) writeImages(dir string, kernel, ramdisk []byte) error {
	b.result.Kernel = filepath.Join(dir, string(Kernel))
	b.result.Ramdisk = filepath.Join(dir, string(Ramdisk))
	if err := replaceFile(b.result.Kernel, kernel); err != nil {
		return err
	}
	return replaceFile(b.result.Ramdisk, ramdisk)
}

// pack returns the ramdisk.
func (b *builder) pack(agent agentProgram, options Options) ([]byte, error) {
	var ramdisk bytes.Buffer
	zipped := gzip.NewWriter(&ramdisk)
	b.archive = cpio{out: bufio.NewWriter(zipped), dirs: map[string]bool{}}
	b.addInit(agent)
	if err := b.addCertificates(options); err != nil {
		return nil, err
	}
	if err := b.addDrivers(options); err != nil {
		return nil, err
	}
	err := errors.Join(b.archive.finish(), zipped.Close())
	return ramdisk.Bytes(), err
}

func (b *builder) addInit(agent agentProgram) {
	b.archive.file("init", 0o755, agent.code)
	b.archive.link("sbin/modprobe", "/init")
	b.archive.entry("dev/console", charDevice|0o600, nil, 5, 1)
	for _, dir := range []string{"proc", "sys", "etc"} {
		b.archive.dir(dir)
	}
}

func (b *builder) addCertificates(options Options) error {
	debianBundle := filepath.Join(b.kernel.root, caBundlePath)
	redHatBundle := filepath.Join(b.kernel.root, "etc/pki/tls/certs/ca-bundle.crt")
	path := cmp.Or(options.CAFile, firstFile(debianBundle, redHatBundle))
	if path == "" {
		return nil
	}
	bundle, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	b.archive.file(caBundlePath, 0o644, bundle)
	return nil
}

func (b *builder) addDrivers(options Options) error {
	always := slices.Clone(alwaysLoaded)
	for _, name := range options.Modules {
		name = modules.Name(name)
		if b.kernel.files[name] == "" {
			nearest, _ := spelling.Nearest(name, slices.Sorted(maps.Keys(b.kernel.files)))
			return fault.NotFound.Errorf("kernel %s has no module %q; the nearest is %q", b.kernel.version, name, nearest)
		}
		always = append(always, name)
	}
	for _, name := range slices.Concat(always, serverDrivers, archDrivers[b.arch]) {
		if err := b.addModule(name, always); err != nil {
			return err
		}
	}
	b.result.Modules = slices.Sorted(maps.Keys(b.index))
	index, err := json.Marshal(b.index)
	if err != nil {
		return err
	}
	b.archive.file(modules.IndexFile, 0o644, index)
	return nil
}

// addModule adds a module with its dependencies and its firmware.
func (b *builder) addModule(name string, always []string) error {
	if _, added := b.index[name]; added {
		return nil
	}
	if b.kernel.files[name] == "" {
		return nil // It is built in, or this kernel lacks it.
	}
	m, err := readModule(b.kernel.files[name])
	if err != nil {
		return err
	}
	if m.machine != b.machine {
		return fault.Invalid.Errorf("the kernel is for %s and the agent for %s: build the agent with the kernel's GOARCH", m.machine, b.machine)
	}
	m.Always = slices.Contains(always, name)
	b.index[name] = m.Module
	b.archive.file(modules.File(name), 0o644, m.code)
	for _, dependency := range m.Depends {
		if err := b.addModule(dependency, always); err != nil {
			return err
		}
	}
	return b.addFirmware(name, m.firmware)
}

func (b *builder) addFirmware(module string, names []string) error {
	for _, name := range names {
		if path := b.kernel.findFirmware(name); path != "" && !b.firmware[name] {
			content, err := readUnpacked(path)
			if err != nil {
				return err
			}
			b.firmware[name] = true
			b.archive.file("lib/firmware/"+name, 0o644, content)
		}
	}
	if len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return b.firmware[name] }) {
		b.result.LackFirmware = append(b.result.LackFirmware, module)
	}
	return nil
}

// replaceFile writes a new file and renames it, so that a machine that is booting never gets half a file.
func replaceFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", content, 0o644); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
