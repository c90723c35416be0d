// Package ramdisk builds Muster's inspection ramdisk, and serves the files that a machine boots.
package ramdisk

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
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

const (
	caBundlePath   = "etc/ssl/certs/ca-certificates.crt"
	buildAgentHint = "build it with: CGO_ENABLED=0 go build ./cmd/muster-agent"
)

// Options say what to build from.
type Options struct {
	Agent         string   // a static muster-agent
	KernelRoot    string   // holds boot/ and lib/modules/; by default /
	KernelVersion string   // by default the newest
	Modules       []string // loaded on every machine, besides the usual drivers
	CAFile        string   // what the agent trusts for an https callback; by default the bundle under KernelRoot
	Output        string   // a directory
}

// Result describes what was built.
type Result struct {
	Kernel        string   `json:"kernel"`
	Ramdisk       string   `json:"ramdisk"`
	KernelVersion string   `json:"kernel_version"`
	Modules       []string `json:"modules"`
	// LackFirmware lists the modules that name firmware of which none was found. Some cards need it.
	LackFirmware []string `json:"lack_firmware"`
}

type builder struct {
	kernel   *kernel
	archive  cpio
	machine  elf.Machine     // the agent's architecture, which the modules must share
	index    modules.Index   // the modules added so far
	firmware map[string]bool // the firmware files added so far
	result   Result
}

// Build writes a kernel and a ramdisk to the output directory. It needs no privileges.
func Build(options Options) (Result, error) {
	k, err := findKernel(cmp.Or(options.KernelRoot, "/"), options.KernelVersion)
	if err != nil {
		return Result{}, err
	}
	var ramdisk bytes.Buffer
	zipped := gzip.NewWriter(&ramdisk)
	b := builder{
		kernel:   k,
		archive:  cpio{out: bufio.NewWriter(zipped), dirs: map[string]bool{}},
		index:    modules.Index{},
		firmware: map[string]bool{},
		result: Result{
			Kernel:        filepath.Join(options.Output, "kernel"),
			Ramdisk:       filepath.Join(options.Output, "ramdisk"),
			KernelVersion: k.version,
			LackFirmware:  []string{},
		},
	}
	if err := b.addAgent(options); err != nil {
		return Result{}, err
	}
	if err := b.addCertificates(options); err != nil {
		return Result{}, err
	}
	if err := b.addDrivers(options); err != nil {
		return Result{}, err
	}
	if err := errors.Join(b.archive.finish(), zipped.Close()); err != nil {
		return Result{}, err
	}
	image, err := os.ReadFile(k.image)
	if err != nil {
		return Result{}, err
	}
	if err := replaceFile(b.result.Kernel, image); err != nil {
		return Result{}, err
	}
	return b.result, replaceFile(b.result.Ramdisk, ramdisk.Bytes())
}

func (b *builder) addAgent(options Options) error {
	program, err := os.ReadFile(options.Agent)
	if err != nil {
		return fault.Invalid.Errorf("cannot read the agent (%w); %s", err, buildAgentHint)
	}
	file, err := elf.NewFile(bytes.NewReader(program))
	if err != nil {
		return fault.Invalid.Errorf("%s is not a Linux program; %s", options.Agent, buildAgentHint)
	}
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return fault.Invalid.Errorf("%s needs shared libraries, and the ramdisk has none; %s", options.Agent, buildAgentHint)
	}
	b.machine = file.Machine
	b.archive.file("init", 0o755, program)
	b.archive.link("sbin/modprobe", "/init")
	b.archive.entry("dev/console", charDevice|0o600, nil, 5, 1)
	for _, dir := range []string{"proc", "sys", "etc"} {
		b.archive.dir(dir)
	}
	return nil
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
	for _, name := range slices.Concat(always, serverDrivers) {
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
