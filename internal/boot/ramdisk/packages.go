package ramdisk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// aptConfig takes the state directory and the architecture. The host's sources, keys and proxy
// still count. Its lists, its dpkg architectures and its hooks are left alone.
const aptConfig = `Dir::State::lists "%[1]s/lists";
Dir::State::status "/dev/null";
Dir::Cache "%[1]s";
APT::Architecture "%[2]s";
#clear APT::Architectures;
APT::Architectures { "%[2]s"; };
#clear APT::Update;
APT::Update::Error-Mode "any";
Acquire::Languages "none";
Acquire::IndexTargets::deb::DEP-11::DefaultEnabled "false";
Acquire::Retries "0";
Acquire::http::Timeout "15";
Acquire::https::Timeout "15";
`

const (
	// aptTimeout bounds one command. The longest fetches a kernel of some 70 MB.
	aptTimeout = 15 * time.Minute
	// originFile, in an unpacked package, holds the name of its .deb, and so its version.
	originFile = ".origin"
)

var kernelDependency = regexp.MustCompile(`Depends: (linux-image-\S+)`)

// DefaultCache is where downloaded packages are kept, or "" if the user has no home.
func DefaultCache() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "muster", "packages")
}

// Prefetch fills the cache with what a build for the architecture would download, for a build without a network.
func Prefetch(ctx context.Context, cache string, arch Arch) error {
	p := newPackages(cache, arch, false)
	for _, l := range loadersOf(arch) {
		if _, err := p.unpacked(ctx, l.debianPackage); err != nil {
			return fmt.Errorf("the package %s: %w", l.debianPackage, err)
		}
	}
	_, err := chooseKernel(ctx, Options{}, p)
	return err
}

// packages downloads one architecture's Debian packages, and unpacks them in a cache. It installs
// nothing, and needs no privileges.
type packages struct {
	arch    Arch
	dir     string
	offline bool

	updated   bool
	updateErr error
	fetched   map[string]error // by package
}

func newPackages(cache string, arch Arch, offline bool) *packages {
	p := &packages{arch: arch, offline: offline, fetched: map[string]error{}}
	if cache != "" {
		p.dir, _ = filepath.Abs(filepath.Join(cache, string(arch))) // Without a working directory there is no cache.
	}
	return p
}

// kernelPackage depends on the architecture's current kernel.
func kernelPackage(arch Arch) string { return "linux-image-" + architectures[arch].debian }

// unpacked returns the root of a package's files: the newest version, or else the one in the cache.
func (p *packages) unpacked(ctx context.Context, name string) (string, error) {
	if p.dir == "" {
		return "", errors.New("there is no cache to download it to: give --cache")
	}
	root := filepath.Join(p.dir, name)
	if _, tried := p.fetched[name]; !tried {
		p.fetched[name] = p.fetch(ctx, name, root)
	}
	if firstFile(filepath.Join(root, originFile)) == "" {
		return "", fmt.Errorf("it was not downloaded: %w", p.fetched[name])
	}
	return root, nil
}

func (p *packages) fetch(ctx context.Context, name, root string) error {
	if p.offline {
		return errors.New("the build is offline")
	}
	if !p.updated {
		p.updated = true
		p.updateErr = p.update(ctx)
	}
	err := p.download(ctx, name, root)
	if err != nil && p.updateErr != nil {
		return p.updateErr // This is the cause. One broken source alone does not stop a download.
	}
	return err
}

func (p *packages) update(ctx context.Context) error {
	state := filepath.Join(p.dir, "apt")
	if err := os.MkdirAll(filepath.Join(state, "lists", "partial"), 0o755); err != nil {
		return err
	}
	if err := replaceFile(p.configPath(), fmt.Appendf(nil, aptConfig, state, architectures[p.arch].debian)); err != nil {
		return err
	}
	_, err := p.apt(ctx, p.dir, "apt-get", "update")
	return err
}

// download unpacks a package at root, unless that version is there already.
func (p *packages) download(ctx context.Context, name, root string) error {
	if name == kernelPackage(p.arch) {
		dependencies, err := p.apt(ctx, p.dir, "apt-cache", "depends", name)
		if err != nil {
			return err
		}
		if match := kernelDependency.FindStringSubmatch(dependencies); match != nil {
			name = match[1]
		}
	}
	work, err := os.MkdirTemp(p.dir, "download")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)

	source, err := p.apt(ctx, work, "apt-get", "download", "--print-uris", name)
	if err != nil {
		return err
	}
	fields := strings.Fields(source) // the URL, the file's name, its size and its digest
	if len(fields) < 2 {
		return fmt.Errorf("apt's sources have no %s for %s", name, p.arch)
	}
	deb := fields[1]
	if have, _ := os.ReadFile(filepath.Join(root, originFile)); string(have) == deb {
		return nil
	}
	if _, err := p.apt(ctx, work, "apt-get", "download", name); err != nil {
		return err
	}
	if _, err := command(ctx, work, "dpkg-deb", "--extract", deb, "root"); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(work, "root", originFile), []byte(deb), 0o644); err != nil {
		return err
	}
	if err := os.RemoveAll(root); err != nil {
		return err
	}
	return os.Rename(filepath.Join(work, "root"), root)
}

func (p *packages) configPath() string { return filepath.Join(p.dir, "apt", "apt.conf") }

func (p *packages) apt(ctx context.Context, dir, program string, args ...string) (string, error) {
	return command(ctx, dir, program, append(args, "--quiet", "--config-file", p.configPath())...)
}

// command runs a program in a directory and returns its output. The error has its first complaint.
func command(ctx context.Context, dir, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, aptTimeout)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err == nil {
		return string(output), nil
	}
	for line := range strings.Lines(stderr.String()) {
		if !strings.HasPrefix(line, "W: ") {
			return "", fmt.Errorf("%s %s: %s", program, args[0], strings.TrimSpace(strings.TrimPrefix(line, "E: ")))
		}
	}
	return "", fmt.Errorf("%s %s: %w", program, args[0], err)
}
