package pxefilter

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-iptables/iptables"
	"golang.org/x/sync/errgroup"

	"muster/internal/config"
	"muster/internal/platform/fault"
)

// lockWait is how many seconds to wait for the lock of iptables' legacy back end.
const lockWait = 5

// firewall is the iptables driver. With the default name its chains are:
//
//	INPUT         DHCP on the interface -> muster
//	muster        -> muster-lease; drop
//	muster-lease  before the lease's end -> muster-hosts; empty on a standby
//	muster-hosts  -> muster-allow; -> muster-deny; accept, if unknown machines are served
//	muster-allow  accept each MAC under inspection
//	muster-deny   drop each known MAC
//
// Whatever no rule accepts is dropped, and the kernel itself ends the lease.
type firewall struct {
	chain    string
	families []family
	lock     io.Closer

	mu      sync.Mutex
	state   State
	until   time.Time // zero while blocked
	written bool      // the kernel holds state, as far as we know
}

// family is IPv4 or IPv6.
type family struct {
	tables  *iptables.IPTables
	restore string
	jump    []string
}

func openIPTables(settings config.PXEFilter) (Driver, error) {
	if settings.Interface == "" {
		return nil, fault.Invalid.Errorf("the iptables driver needs pxe_filter.interface: set it to the interface that dnsmasq serves")
	}
	// iptables would take any name, and filter nothing.
	if _, err := net.InterfaceByName(settings.Interface); err != nil {
		return nil, fault.Invalid.Errorf("setting pxe_filter.interface: this host has no interface %q", settings.Interface)
	}
	f := &firewall{chain: settings.Chain}
	for _, version := range slices.Compact(slices.Sorted(slices.Values(settings.IPVersions))) {
		protocol, program, port := iptables.ProtocolIPv4, "iptables", "67"
		if version == "6" {
			protocol, program, port = iptables.ProtocolIPv6, "ip6tables", "547"
		}
		tables, err := iptables.New(iptables.IPFamily(protocol), iptables.Timeout(lockWait))
		if err == nil {
			_, err = tables.ChainExists("filter", "INPUT")
		}
		if err != nil {
			return nil, fault.Invalid.Errorf("cannot use %s (%s): install it and run as root, or change pxe_filter.ip_versions", program, oneLine(err.Error()))
		}
		f.families = append(f.families, family{tables, program + "-restore",
			[]string{"-i", settings.Interface, "-p", "udp", "--dport", port, "-j", f.chain}})
	}
	// An abstract socket has the firewall's own scope, the network namespace, and dies with the process.
	lock, err := net.ListenPacket("unixgram", "@muster-pxe-filter/"+f.chain)
	if err != nil {
		return nil, fault.Conflict.Errorf("another PXE filter on this host manages the chain %s: run one on each host", f.chain)
	}
	f.lock = lock
	return f, nil
}

func (f *firewall) Close() error { return f.lock.Close() }

func (f *firewall) Apply(ctx context.Context, state State, repair bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	changes := f.changesTo(state)
	f.state = state
	switch {
	case repair || !f.written:
		return f.write(ctx, nil)
	case changes.empty():
		return nil
	}
	return f.write(ctx, changes)
}

// Serve rounds down, as the time match counts in whole seconds and includes the last.
func (f *firewall) Serve(ctx context.Context, until time.Time) error {
	return f.setLease(ctx, until.Truncate(time.Second).Add(-time.Second))
}

func (f *firewall) Block(ctx context.Context) error { return f.setLease(ctx, time.Time{}) }

func (f *firewall) setLease(ctx context.Context, until time.Time) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.until = until
	if !f.written {
		return f.write(ctx, nil)
	}
	changes := &script{prefix: f.chain}
	changes.lease(until)
	return f.write(ctx, changes)
}

func (f *firewall) changesTo(next State) *script {
	changes := &script{prefix: f.chain}
	if !slices.Equal(f.state.Allow, next.Allow) || f.state.ServeUnknown != next.ServeUnknown {
		changes.allow(next)
	}
	if !slices.Equal(f.state.Known, next.Known) {
		// Inspections keep adding ports, and appending a few is far quicker than writing them all.
		added := slices.DeleteFunc(slices.Clone(next.Known), func(mac string) bool {
			_, had := slices.BinarySearch(f.state.Known, mac)
			return had
		})
		if len(f.state.Known)+len(added) == len(next.Known) {
			changes.macRules(denyChain, added, "DROP")
		} else {
			changes.deny(next)
		}
	}
	return changes
}

// write makes the changes, or writes everything if they are nil or someone has taken our rules away.
func (f *firewall) write(ctx context.Context, changes *script) error {
	everything := sync.OnceValue(func() *script {
		all := &script{prefix: f.chain}
		all.lease(f.until)
		all.allow(f.state)
		all.deny(f.state)
		return all
	})
	var group errgroup.Group
	for _, family := range f.families {
		group.Go(func() error {
			// The check itself fails where the chain does not exist.
			hooked, _ := family.tables.Exists("filter", "INPUT", family.jump...)
			if changes != nil {
				if hooked && family.commit(ctx, changes, false) == nil {
					return nil
				}
				slog.Warn("the PXE filter's rules are not as they were written; writing them all", "program", family.restore)
			}
			return family.commit(ctx, everything(), !hooked)
		})
	}
	err := group.Wait()
	f.written = err == nil
	return err
}

// commit runs a script as one transaction, which go-iptables has no call for.
func (f family) commit(ctx context.Context, changes *script, hook bool) error {
	var jump string
	if hook {
		jump = "-I INPUT 1 " + strings.Join(f.jump, " ") + "\n"
	}
	cmd := exec.CommandContext(ctx, f.restore, "--noflush", fmt.Sprintf("--wait=%d", lockWait))
	cmd.Stdin = strings.NewReader("*filter\n" + changes.chains.String() + changes.rules.String() + jump + "COMMIT\n")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", f.restore, cmp.Or(ctx.Err(), err), oneLine(string(output)))
	}
	return nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
