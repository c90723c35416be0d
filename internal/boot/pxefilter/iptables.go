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
//	muster-deny   drop each known MAC; further pages of them are muster-d2, muster-d3 and so on
//
// Whatever no rule accepts is dropped, and the kernel itself ends the lease.
type firewall struct {
	chain    string
	families []family
	lock     io.Closer

	mu      sync.Mutex
	state   State
	pages   pages     // of state.Known; at least one
	repairs int       // counts them, so that each takes the next page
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
	f := &firewall{chain: settings.Chain, pages: pages{nil}}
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
	scripts := f.changeTo(state, repair)
	switch {
	case !f.written:
		return f.write(ctx, nil)
	case scripts[0].empty():
		return nil
	}
	return f.write(ctx, scripts)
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
		if until.IsZero() {
			// Blocking must not wait for a long list. The next term applies its own.
			f.state = State{}
			f.pages = pages{nil}
		}
		return f.write(ctx, nil)
	}
	changes := &script{prefix: f.chain}
	changes.lease(until)
	return f.write(ctx, []*script{changes})
}

// changeTo takes on a state, and returns the scripts that lead to it. A repair also writes one page, and every other chain.
// The pages come first, so no known machine is ever taken for an unknown one.
func (f *firewall) changeTo(next State, repair bool) []*script {
	nextPages, changes := f.pages.update(f.state.Known, next.Known)
	if repair {
		page := f.repairs % len(nextPages)
		changes[page] = pageChange{rewrite: true, macs: nextPages[page]}
		f.repairs++
	}
	scripts := denyScripts(f.chain, changes)
	last := scripts[len(scripts)-1]
	if repair {
		last.lease(f.until)
	}
	if repair || len(nextPages) != len(f.pages) || !slices.Equal(f.state.Allow, next.Allow) || f.state.ServeUnknown != next.ServeUnknown {
		last.allow(next, len(nextPages))
	}
	f.state = next
	f.pages = nextPages
	return scripts
}

// write commits the scripts. It writes every rule if there are none, or if someone has removed our rules.
func (f *firewall) write(ctx context.Context, scripts []*script) error {
	var group errgroup.Group
	for _, family := range f.families {
		group.Go(func() error {
			// The check itself fails where the chain does not exist.
			hasJump, _ := family.tables.Exists("filter", "INPUT", family.jump...)
			if scripts != nil {
				if hasJump && family.commit(ctx, scripts) == nil {
					return nil
				}
				slog.Warn("the PXE filter's rules are not as they were written; writing them all", "program", family.restore)
			}
			return f.writeEverything(ctx, family, hasJump)
		})
	}
	err := group.Wait()
	f.written = err == nil
	return err
}

func (f *firewall) writeEverything(ctx context.Context, family family, hasJump bool) error {
	var scripts []*script
	if len(f.pages) > 1 || !hasJump {
		// The pages take many commits. Until the last, all DHCP is dropped.
		closed := &script{prefix: f.chain}
		closed.lease(time.Time{})
		if !hasJump {
			closed.enterFromInput(family.jump)
		}
		scripts = append(scripts, closed)
	}
	scripts = append(scripts, denyScripts(f.chain, f.pages.everything())...)
	last := scripts[len(scripts)-1]
	last.lease(f.until)
	last.allow(f.state, len(f.pages))
	for page := len(f.pages); ; page++ {
		isLeftOver, err := family.tables.ChainExists("filter", f.chain+denyChain(page))
		if err != nil {
			return err
		}
		if !isLeftOver {
			return family.commit(ctx, scripts)
		}
		last.remove(denyChain(page))
	}
}

// commit runs each script as one transaction, which go-iptables has no call for.
func (f family) commit(ctx context.Context, scripts []*script) error {
	for _, s := range scripts {
		cmd := exec.CommandContext(ctx, f.restore, "--noflush", fmt.Sprintf("--wait=%d", lockWaitSeconds))
		cmd.Stdin = strings.NewReader("*filter\n" + s.chains.String() + s.rules.String() + "COMMIT\n")
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", f.restore, cmp.Or(ctx.Err(), err), oneLine(string(output)))
		}
	}
	return nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
