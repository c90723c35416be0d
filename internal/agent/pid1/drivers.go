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
	// settleTime is how long no new device must appear. Controllers find their disks in the background.
	settleTime    = 2 * time.Second
	longestSettle = 2 * time.Minute
)

type loader struct {
	index modules.Index
	tried map[string]error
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
			_ = l.load(name) // It logs; a machine can be inspected without any one driver.
		}
	}
	seen, began := map[string]bool{}, time.Now()
	for lastNew := began; time.Since(lastNew) < settleTime && time.Since(began) < longestSettle; time.Sleep(settleTime / 10) {
		devices, _ := filepath.Glob("/sys/bus/*/devices/*") // The patterns are valid.
		disks, _ := filepath.Glob("/sys/block/*")
		for _, device := range append(devices, disks...) {
			if seen[device] {
				continue
			}
			seen[device] = true
			if alias, err := os.ReadFile(device + "/modalias"); err == nil {
				for _, name := range l.index.Resolve(strings.TrimSpace(string(alias))) {
					_ = l.load(name)
				}
			}
			lastNew = time.Now()
		}
	}
}

func (l *loader) load(name string) error {
	if err, tried := l.tried[name]; tried {
		return err
	}
	l.tried[name] = nil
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
