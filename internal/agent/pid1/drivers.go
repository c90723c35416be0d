//go:build linux

package pid1

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/agent/modules"
	"muster/internal/hardware/inventory"
)

const (
	// quietPeriod ends the search for devices when no new one has appeared for this long.
	// Controllers find their disks in the background.
	quietPeriod = 2 * time.Second
	// searchTimeout ends the wait for that even if devices keep appearing.
	searchTimeout = 2 * time.Minute
	// driverLimit is how long one driver may hold up the others. A RAID controller can take most of it.
	driverLimit = time.Minute
)

// loader loads kernel modules from the ramdisk.
type loader struct {
	index   modules.Index
	tried   map[string]error // the result of each module that has been tried
	loading sync.Map         // has the names of the modules that the kernel is still busy with
	insert  func(path string) error
	limit   time.Duration
}

func newLoader() (*loader, error) {
	l := &loader{tried: map[string]error{}, insert: insert, limit: driverLimit}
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

// watch loads a driver for each device, and for those that appear later, until ctx ends.
// The channel closes once no new device has appeared for a while.
func (l *loader) watch(ctx context.Context) <-chan struct{} {
	settled := make(chan struct{})
	markSettled := sync.OnceFunc(func() { close(settled) })
	go func() {
		for _, name := range slices.Sorted(maps.Keys(l.index)) {
			if l.index[name].Always {
				_ = l.load(name) // It logs a failure. A machine can be inspected without any one driver.
			}
		}
		seen := map[string]bool{}
		lastNew := time.Now()
		for pause := time.Duration(0); !closesWithin(pause, ctx.Done()); {
			if l.loadForNewDevices(seen) {
				lastNew = time.Now()
			}
			pause = quietPeriod / 10
			if time.Since(lastNew) >= quietPeriod {
				markSettled()
				pause = quietPeriod / 2
			}
		}
	}()
	return settled
}

// loadForNewDevices reports whether there were any. Seen holds the devices and the aliases that have been dealt with.
func (l *loader) loadForNewDevices(seen map[string]bool) (found bool) {
	for _, device := range listDevices() {
		if seen[device] {
			continue
		}
		seen[device] = true
		found = true
		text, _ := os.ReadFile(device + "/modalias") // A device without one asks for no driver.
		alias := strings.TrimSpace(string(text))
		if alias == "" || seen[alias] {
			continue
		}
		seen[alias] = true
		for _, name := range l.index.Resolve(alias) {
			_ = l.load(name) // It logs a failure.
		}
	}
	return found
}

// listDevices returns the sysfs directory of every device and disk.
func listDevices() []string {
	// Glob fails only for a malformed pattern.
	devices, _ := filepath.Glob("/sys/bus/*/devices/*")
	disks, _ := filepath.Glob("/sys/block/*")
	return append(devices, disks...)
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
	err := l.insertInTime(name)
	if err != nil && !errors.Is(err, unix.ENODEV) {
		slog.Warn("a driver did not load", "module", name, "error", err)
	}
	l.tried[name] = err
	return err
}

// insertInTime gives up waiting for a driver that hangs on its device, so that the others still load.
func (l *loader) insertInTime(name string) error {
	done := make(chan error, 1)
	l.loading.Store(name, nil)
	go func() {
		err := l.insert("/" + modules.File(name))
		l.loading.Delete(name)
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-time.After(l.limit):
		return fmt.Errorf("it is still loading after %v", l.limit)
	}
}

// unread says that disks and NICs may be missing if a driver has not finished loading.
func (l *loader) unread() []inventory.Unread {
	var names []string
	for name := range l.loading.Range {
		names = append(names, name.(string))
	}
	if names == nil {
		return nil
	}
	slices.Sort(names)
	reason := "a driver has not finished loading: " + strings.Join(names, ", ")
	return []inventory.Unread{
		{List: inventory.ListDisks, Whole: true, Reason: reason},
		{List: inventory.ListInterfaces, Whole: true, Reason: reason},
	}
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
