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
	// ignored follows a MAC that is blocked.
	ignored = ",ignore\n"
	// bulkChangeSize is how many changed files make us tell dnsmasq to read them all again.
	// It is well below the number at which inotify may lose events.
	bulkChangeSize = 1000
)

// hostsdir is the dnsmasq driver. It writes a file for each MAC into dnsmasq's dhcp-hostsdir.
// A running dnsmasq does not notice that a file has gone, so files are rewritten and not removed.
type hostsdir struct {
	dir     string
	pidFile string
	lock    *flock.Flock

	mu      sync.Mutex
	state   State
	until   time.Time
	serving bool              // the files follow state; if false, they block everyone
	files   map[string]string // their contents by name; nil after a failure
	repairs int               // counts them, so that each reads the next page of files
}

func openDnsmasq(settings config.PXEFilter) (Driver, error) {
	if stat, err := os.Stat(settings.Hostsdir); err != nil || !stat.IsDir() {
		return nil, fault.Invalid.Errorf("setting pxe_filter.hostsdir: %q is not a directory; give dnsmasq's dhcp-hostsdir", settings.Hostsdir)
	}
	h := &hostsdir{
		dir:     settings.Hostsdir,
		pidFile: settings.DnsmasqPIDFile,
		lock:    flock.New(filepath.Join(settings.Hostsdir, ".lock")),
	}
	locked, err := h.lock.TryLock()
	if err != nil {
		return nil, fault.Invalid.Errorf("setting pxe_filter.hostsdir: the directory must be writable: %w", err)
	}
	if !locked {
		return nil, fault.Conflict.Errorf("another PXE filter manages %s: give each its own dnsmasq and directory", h.dir)
	}
	if err := h.clearLeftovers(); err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

func (h *hostsdir) Close() error { return h.lock.Close() }

// clearLeftovers blocks every MAC that an earlier process wrote a file for. It then removes
// those files, provided that dnsmasq can be signalled to read the directory again.
func (h *hostsdir) clearLeftovers() error {
	if err := h.write(false); err != nil {
		return err
	}
	if h.pidFile == "" {
		return nil
	}
	// Signal 0 only tests whether dnsmasq can be signalled.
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
	return h.write(repair)
}

func (h *hostsdir) Serve(_ context.Context, until time.Time) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.until = until
	shouldServe := time.Now().Before(until)
	if h.files != nil && h.serving == shouldServe {
		return nil // The files are right as they are.
	}
	return h.write(false)
}

func (h *hostsdir) Block(ctx context.Context) error { return h.Serve(ctx, time.Time{}) }

// write brings the files up to date. For a repair, or if h.files is nil, it first reads the directory.
func (h *hostsdir) write(repair bool) (err error) {
	var foreign []string
	if repair || h.files == nil {
		if foreign, err = h.read(); err != nil {
			h.files = nil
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
	if len(foreign) > 0 {
		err = errors.Join(err, fault.Invalid.Errorf("%s holds %q, which dnsmasq reads and the filter did not write: remove it and send dnsmasq SIGHUP, or give pxe_filter.hostsdir a directory of its own", h.dir, foreign[0]))
	}
	if err != nil {
		h.files = nil
		return err
	}
	if len(changed) >= bulkChangeSize && h.pidFile != "" {
		if err := h.signal(syscall.SIGHUP); err != nil {
			slog.Warn("dnsmasq was not told to read its hosts again after a bulk change", "error", err)
		}
	}
	return nil
}

// outdated lists the files to write. Those that block come first, starting with the wildcard,
// so that no machine is served during the update unless it is served after it.
func (h *hostsdir) outdated() []string {
	var blocks, serves []string
	listed := map[string]bool{}
	consider := func(name string) {
		if listed[name] || h.files[name] == h.contentOf(name) {
			return
		}
		listed[name] = true
		if h.serves(name) {
			serves = append(serves, name)
		} else {
			blocks = append(blocks, name)
		}
	}
	consider(unknownHosts)
	for _, mac := range h.state.Allow {
		consider(mac)
	}
	// Any other known MAC is blocked, so most of a large fleet needs no closer look.
	knownFiles := 0
	for _, mac := range h.state.Known {
		content, exists := h.files[mac]
		if exists {
			knownFiles++
		}
		if content != mac+ignored {
			consider(mac)
		}
	}
	if _, hasWildcard := h.files[unknownHosts]; !hasWildcard || len(h.files) > knownFiles+1 {
		for name := range h.files {
			consider(name)
		}
	}
	return append(blocks, serves...)
}

func (h *hostsdir) serves(name string) bool { return h.serving && h.state.Serves(name) }

// contentOf returns the dhcp-host line that a file should hold.
func (h *hostsdir) contentOf(name string) string {
	host := name
	if name == unknownHosts {
		host = "*:*:*:*:*:*"
	}
	if h.serves(name) {
		return host + "\n"
	}
	return host + ignored
}

// writeFile writes under a name that dnsmasq skips, and then renames the file.
// A half-written "MAC,ignore" would tell dnsmasq to serve that MAC.
func (h *hostsdir) writeFile(name string) error {
	temporary := filepath.Join(h.dir, ".new")
	content := h.contentOf(name)
	if err := os.WriteFile(temporary, []byte(content), 0o644); err != nil {
		return err
	}
	// dnsmasq drops its privileges, and our umask may be strict.
	if err := os.Chmod(temporary, 0o644); err != nil {
		return err
	}
	h.files[name] = content
	return os.Rename(temporary, filepath.Join(h.dir, name))
}

// read brings h.files in line with the directory, and returns the names of other files that dnsmasq reads.
// Of the files that it knows, it opens the wildcard's and one page of the rest.
func (h *hostsdir) read() (foreign []string, err error) {
	entries, err := unsortedEntries(h.dir)
	if err != nil {
		return nil, err
	}
	if h.files == nil {
		h.files = make(map[string]string, len(entries))
	}
	page := h.repairs % ((len(h.files)-1)/pageSize + 1)
	h.repairs++
	present := make([]string, 0, len(entries))
	for _, entry := range entries {
		name := entry.Name()
		_, isKnown := h.files[name]
		if !isKnown && !isHostFile(name) {
			if !entry.IsDir() && !dnsmasqSkips(name) {
				foreign = append(foreign, name)
			}
			continue
		}
		if !isKnown || name == unknownHosts || len(present)/pageSize == page {
			content, _ := os.ReadFile(filepath.Join(h.dir, name)) // What cannot be read is written again.
			h.files[name] = string(content)
		}
		present = append(present, name)
	}
	if len(present) < len(h.files) {
		h.forgetAllBut(present)
	}
	slices.Sort(foreign)
	return foreign, nil
}

// unsortedEntries is os.ReadDir without its sorting, which takes longer than the listing in a large directory.
func unsortedEntries(path string) ([]os.DirEntry, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadDir(-1)
}

// forgetAllBut drops the files that somebody has removed, so that those which are needed are written again.
func (h *hostsdir) forgetAllBut(present []string) {
	kept := make(map[string]string, len(present))
	for _, name := range present {
		kept[name] = h.files[name]
	}
	h.files = kept
}

func isHostFile(name string) bool {
	mac, _ := node.ParseMAC(name)
	return name == mac || name == unknownHosts
}

// dnsmasqSkips is true of hidden files, and of editors' backup and autosave files.
func dnsmasqSkips(name string) bool {
	isAutosave := strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#")
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || isAutosave
}

// signal sends a signal to the dnsmasq that the PID file names.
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
