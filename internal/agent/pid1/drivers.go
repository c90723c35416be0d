//go:build linux

package pid1

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/agent/modules"
)

const (
	// quietPeriod ends the search for devices when no new one has appeared for this long.
	// Controllers find their disks in the background.
	quietPeriod = 2 * time.Second
	// searchTimeout ends the search even if devices keep appearing.
	searchTimeout = 2 * time.Minute
)

// loader loads kernel modules from the ramdisk.
type loader struct {
	index modules.Index
	tried map[string]error // the result of each module that has been tried
}

func newLoader() (*loader, error) {
	l := &loader{tried: map[string]error{}}
	text, err := os.ReadFile("/" + modules.IndexFile)
	if err != nil {
		return nil, err
	}
	return l, json.Unmarshal(text, &l.index)
}

// Modprobe answers the kernel, which runs /sbin/modprobe when one driver needs another.
func Modprobe(request string) error {
	l, err := newLoader()
	if err != nil {
		return err
	}
	for _, name := range l.index.Resolve(request) {
		err = errors.Join(err, l.load(name))
	}
	return err
}

// loadForDevices loads a driver for each device, and for those that the drivers then find.
func (l *loader) loadForDevices() {
	for _, name := range slices.Sorted(maps.Keys(l.index)) {
		if l.index[name].Always {
			_ = l.load(name) // It logs a failure. A machine can be inspected without any one driver.
		}
	}
	seen := map[string]bool{}
	started := time.Now()
	lastNew := started
	for time.Since(lastNew) < quietPeriod && time.Since(started) < searchTimeout {
		for _, device := range listDevices() {
			if !seen[device] {
				seen[device] = true
				l.loadForDevice(device)
				lastNew = time.Now()
			}
		}
		time.Sleep(quietPeriod / 10)
	}
}

// listDevices returns the sysfs directory of every device and disk.
func listDevices() []string {
	// Glob fails only for a malformed pattern.
	devices, _ := filepath.Glob("/sys/bus/*/devices/*")
	disks, _ := filepath.Glob("/sys/block/*")
	return append(devices, disks...)
}

func (l *loader) loadForDevice(device string) {
	alias, err := os.ReadFile(device + "/modalias")
	if err != nil {
		return // The device asks for no driver.
	}
	for _, name := range l.index.Resolve(strings.TrimSpace(string(alias))) {
		_ = l.load(name) // It logs a failure.
	}
}

// load loads a module after its dependencies. Each module is tried only once.
func (l *loader) load(name string) error {
	if err, tried := l.tried[name]; tried {
		return err
	}
	l.tried[name] = nil // This ends a circle of dependencies.
	for _, dependency := range l.index[name].Depends {
		_ = l.load(dependency) // If it was needed, the kernel refuses this module too.
	}
	err := insert("/" + modules.File(name))
	if err != nil && !errors.Is(err, unix.ENODEV) {
		slog.Warn("a driver did not load", "module", name, "error", err)
	}
	l.tried[name] = err
	return err
}

func insert(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := unix.FinitModule(int(file.Fd()), "", 0); err != nil && !errors.Is(err, unix.EEXIST) {
		return fmt.Errorf("insert %s: %w", path, err)
	}
	return nil
}
