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

// lockWaitSeconds is how many seconds to wait for the lock of iptables' legacy back end.
const lockWaitSeconds = 5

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

// family is the firewall of one IP version.
type family struct {
	tables  *iptables.IPTables
	restore string   // the program that commits a script
	jump    []string // the rule in INPUT that sends DHCP to our chain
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
		opened, err := openFamily(version, settings)
		if err != nil {
			return nil, err
		}
		f.families = append(f.families, opened)
	}
	// The lock is an abstract socket. Like the firewall, it belongs to the network namespace,
	// and the kernel frees it when the process ends.
	lock, err := net.ListenPacket("unixgram", "@muster-pxe-filter/"+f.chain)
	if err != nil {
		return nil, fault.Conflict.Errorf("another PXE filter on this host manages the chain %s: run one on each host", f.chain)
	}
	f.lock = lock
	return f, nil
}

func openFamily(ipVersion string, settings config.PXEFilter) (family, error) {
	protocol := iptables.ProtocolIPv4
	program := "iptables"
	dhcpPort := "67"
	if ipVersion == "6" {
		protocol = iptables.ProtocolIPv6
		program = "ip6tables"
		dhcpPort = "547"
	}
	tables, err := iptables.New(iptables.IPFamily(protocol), iptables.Timeout(lockWaitSeconds))
	if err == nil {
		_, err = tables.ChainExists("filter", "INPUT") // This fails without the privileges that we need.
	}
	if err != nil {
		return family{}, fault.Invalid.Errorf("cannot use %s (%s): install it and run as root, or change pxe_filter.ip_versions", program, oneLine(err.Error()))
	}
	return family{
		tables:  tables,
		restore: program + "-restore",
		jump:    []string{"-i", settings.Interface, "-p", "udp", "--dport", dhcpPort, "-j", settings.Chain},
	}, nil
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

// Serve rounds the time down, since iptables' time match counts whole seconds and includes the last one.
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
		noneRemoved := len(f.state.Known)+len(added) == len(next.Known)
		if noneRemoved {
			changes.macRules(denyChain, added, "DROP")
		} else {
			changes.deny(next)
		}
	}
	return changes
}

// write commits the changes. It writes every rule if changes is nil, or if someone has removed our rules.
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
			hasJump, _ := family.tables.Exists("filter", "INPUT", family.jump...)
			if changes != nil {
				if hasJump && family.commit(ctx, changes, false) == nil {
					return nil
				}
				slog.Warn("the PXE filter's rules are not as they were written; writing them all", "program", family.restore)
			}
			return family.commit(ctx, everything(), !hasJump)
		})
	}
	err := group.Wait()
	f.written = err == nil
	return err
}

// commit runs a script as one transaction, which go-iptables has no call for.
func (f family) commit(ctx context.Context, changes *script, addJump bool) error {
	var jump string
	if addJump {
		jump = "-I INPUT 1 " + strings.Join(f.jump, " ") + "\n"
	}
	cmd := exec.CommandContext(ctx, f.restore, "--noflush", fmt.Sprintf("--wait=%d", lockWaitSeconds))
	cmd.Stdin = strings.NewReader("*filter\n" + changes.chains.String() + changes.rules.String() + jump + "COMMIT\n")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", f.restore, cmp.Or(ctx.Err(), err), oneLine(string(output)))
	}
	return nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
