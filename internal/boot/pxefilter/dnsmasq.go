package pxefilter

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
)

const (
	// unknownHosts is the file that holds the wildcard. Every other file is named after its MAC.
	unknownHosts = "unknown_hosts_filter"
	// bulkChange is a number of files well below that at which inotify may lose events.
	bulkChange = 1000
)

// hostsdir is the dnsmasq driver. A running dnsmasq does not notice that a file
// has gone, so a MAC that has had a file keeps it.
type hostsdir struct {
	dir, pidFile string
	lock         *flock.Flock

	mu      sync.Mutex
	state   State
	until   time.Time
	serving bool              // the files show state, and not a blocked host
	files   map[string]string // their contents by name; nil after a failure
}

func openDnsmasq(settings config.PXEFilter) (Driver, error) {
	if stat, err := os.Stat(settings.Hostsdir); err != nil || !stat.IsDir() {
		return nil, fault.Invalid.Errorf("setting pxe_filter.hostsdir: %q is not a directory; give dnsmasq's dhcp-hostsdir", settings.Hostsdir)
	}
	h := &hostsdir{dir: settings.Hostsdir, pidFile: settings.DnsmasqPIDFile, lock: flock.New(filepath.Join(settings.Hostsdir, ".lock"))}
	if locked, err := h.lock.TryLock(); err != nil {
		return nil, fault.Invalid.Errorf("setting pxe_filter.hostsdir: the directory must be writable: %w", err)
	} else if !locked {
		return nil, fault.Conflict.Errorf("another PXE filter manages %s: give each its own dnsmasq and directory", h.dir)
	}
	if err := h.clearLeftovers(); err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

func (h *hostsdir) Close() error { return h.lock.Close() }

// clearLeftovers blocks every MAC of an earlier run. Their files can go only if dnsmasq can be told.
func (h *hostsdir) clearLeftovers() error {
	if err := h.write(); err != nil || h.pidFile == "" {
		return err
	}
	if err := h.signal(0); err != nil {
		slog.Info("keeping the leftover host files, all blocked", "reason", err)
		return nil
	}
	for name := range h.files {
		if name != unknownHosts {
			if err := os.Remove(filepath.Join(h.dir, name)); err != nil {
				return err
			}
			delete(h.files, name)
		}
	}
	return h.signal(syscall.SIGHUP)
}

func (h *hostsdir) Apply(_ context.Context, state State, repair bool) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.state = state
	if repair {
		h.files = nil
	}
	return h.write()
}

func (h *hostsdir) Serve(_ context.Context, until time.Time) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.until = until
	if h.files != nil && h.serving == time.Now().Before(until) {
		return nil
	}
	return h.write()
}

func (h *hostsdir) Block(ctx context.Context) error { return h.Serve(ctx, time.Time{}) }

func (h *hostsdir) write() (err error) {
	var strays []string
	if h.files == nil {
		if h.files, strays, err = readHostsdir(h.dir); err != nil {
			return err
		}
	}
	h.serving = time.Now().Before(h.until)
	changed := h.outdated()
	for _, name := range changed {
		if err = h.writeFile(name); err != nil {
			break
		}
	}
	if len(strays) > 0 {
		err = errors.Join(err, fault.Invalid.Errorf("%s holds %q, which dnsmasq reads and the filter did not write: remove it and send dnsmasq SIGHUP, or give pxe_filter.hostsdir a directory of its own", h.dir, strays[0]))
	}
	if err != nil {
		h.files = nil
		return err
	}
	if len(changed) >= bulkChange && h.pidFile != "" {
		if err := h.signal(syscall.SIGHUP); err != nil {
			slog.Warn("dnsmasq was not told to read its hosts again after a bulk change", "error", err)
		}
	}
	return nil
}

// outdated lists the files to write. Blocks come first, the wildcard's foremost, so
// that nobody is served half-way who is not served at the end.
func (h *hostsdir) outdated() []string {
	var blocks, serves []string
	listed := map[string]bool{}
	consider := func(name string) {
		if listed[name] || h.files[name] == h.record(name) {
			return
		}
		listed[name] = true
		if h.serves(name) {
			serves = append(serves, name)
		} else {
			blocks = append(blocks, name)
		}
	}
	for _, name := range slices.Concat([]string{unknownHosts}, h.state.Allow, h.state.Known) {
		consider(name)
	}
	for name := range h.files {
		consider(name)
	}
	return append(blocks, serves...)
}

func (h *hostsdir) serves(name string) bool { return h.serving && h.state.Serves(name) }

func (h *hostsdir) record(name string) string {
	host := name
	if name == unknownHosts {
		host = "*:*:*:*:*:*"
	}
	if h.serves(name) {
		return host + "\n"
	}
	return host + ",ignore\n"
}

// writeFile goes through a name that dnsmasq skips, since half a block reads as "serve".
func (h *hostsdir) writeFile(name string) error {
	temporary, record := filepath.Join(h.dir, ".new"), h.record(name)
	if err := os.WriteFile(temporary, []byte(record), 0o644); err != nil {
		return err
	}
	// dnsmasq drops its privileges, and our umask may be strict.
	if err := os.Chmod(temporary, 0o644); err != nil {
		return err
	}
	h.files[name] = record
	return os.Rename(temporary, filepath.Join(h.dir, name))
}

func readHostsdir(dir string) (files map[string]string, strays []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, err
	}
	files = map[string]string{}
	for _, entry := range entries {
		name := entry.Name()
		mac, _ := node.ParseMAC(name)
		switch {
		case name == mac || name == unknownHosts:
			content, _ := os.ReadFile(filepath.Join(dir, name)) // What cannot be read is written again.
			files[name] = string(content)
		case entry.IsDir(), name[0] == '.', strings.HasSuffix(name, "~"), name[0] == '#' && strings.HasSuffix(name, "#"):
		default:
			strays = append(strays, name)
		}
	}
	return files, strays, nil
}

func (h *hostsdir) signal(signal syscall.Signal) error {
	text, err := os.ReadFile(h.pidFile)
	if err != nil {
		return err
	}
	// A stale file may name any process by now.
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)); string(name) != "dnsmasq\n" {
		return fmt.Errorf("%s does not name a running dnsmasq", h.pidFile)
	}
	return syscall.Kill(pid, signal)
}
