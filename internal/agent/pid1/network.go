//go:build linux

package pid1

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"github.com/vishvananda/netlink"

	"muster/internal/node"
)

const (
	// otherNICsAfter is how long only the NIC that booted asks for a lease. The others may be on
	// networks where an inspection has no business, and a second lease can replace the default route.
	otherNICsAfter = 30 * time.Second
	// ipv4Grace is how long an IPv6 address waits for an IPv4 one, if the service may have either.
	ipv4Grace = 10 * time.Second
)

// families are the versions of IP by which the service may be reached.
type families struct{ ipv4, ipv6 bool }

// familiesOf tells them from the callback URLs. A host name may stand for either.
func familiesOf(urls []string) (f families) {
	for _, text := range urls {
		var address netip.Addr
		if u, err := url.Parse(text); err == nil {
			address, _ = netip.ParseAddr(u.Hostname())
		}
		f.ipv4 = f.ipv4 || !address.Is6()
		f.ipv6 = f.ipv6 || !address.Is4()
	}
	return f
}

// network is the state of the machine's links.
type network struct {
	bootMAC   string // empty if the boot NIC is not known
	needs     families
	resolvers *resolvers
	// static, if set, takes the place of DHCP. The callback URLs show which NIC it belongs on.
	static       node.StaticAddress
	callbackURLs []string
	probeTimeout time.Duration

	started   map[int]bool  // by link index
	ready     chan struct{} // closes at the first address that may reach the service
	markReady func()
}

// start brings every link up, also those that appear later, and keeps its leases.
// The channel closes at the first address that may reach the service.
func (n *network) start(ctx context.Context) <-chan struct{} {
	// The DHCP client sends nothing until the kernel's random pool is ready. Reading from it makes it ready.
	rand.Text()

	n.started = map[int]bool{}
	n.ready = make(chan struct{})
	n.markReady = sync.OnceFunc(func() { close(n.ready) })
	if n.needs.ipv6 {
		// This comes first, as routers advertise themselves as soon as a link is up.
		if err := n.resolvers.followRouters(ctx); err != nil {
			slog.Warn("name servers are not taken from router advertisements", "error", err)
		}
	}
	if n.static.IsSet() {
		go n.keepStatic(ctx)
	}
	go func() {
		for {
			n.startNewLinks(ctx)
			if closesWithin(time.Second, ctx.Done()) {
				return
			}
		}
	}()
	return n.ready
}

func (n *network) startNewLinks(ctx context.Context) {
	links, err := netlink.LinkList()
	if err != nil {
		slog.Warn("cannot list the NICs", "error", err)
	}
	for _, link := range links {
		nic := link.Attrs()
		if n.started[nic.Index] {
			continue
		}
		n.started[nic.Index] = true
		if err := netlink.LinkSetUp(link); err != nil {
			slog.Warn("a NIC did not come up", "interface", nic.Name, "error", err)
			continue
		}
		if nic.EncapType == "ether" && !n.static.IsSet() {
			go n.configure(ctx, link)
		}
	}
}

// configure keeps a link's leases. A NIC other than the boot NIC asks only if no address comes in time.
func (n *network) configure(ctx context.Context, link netlink.Link) {
	if n.isOtherNIC(link) && closesWithin(otherNICsAfter, n.ready) {
		return
	}
	n.resolvers.trust(link.Attrs().Index)
	if n.needs.ipv6 {
		go n.keepLease6(ctx, link)
		go n.awaitIPv6(ctx, link)
	}
	n.keepLease4(ctx, link)
}

// isOtherNIC is false of every NIC if the one that booted is not known.
func (n *network) isOtherNIC(link netlink.Link) bool {
	return n.bootMAC != "" && link.Attrs().HardwareAddr.String() != n.bootMAC
}

// replaceAddress gives a link an address in place of the one held so far, which may be nil.
func replaceAddress(link netlink.Link, held, address *netlink.Addr) error {
	if held != nil && !held.Equal(*address) {
		_ = netlink.AddrDel(link, held) // A stale address does less harm than no new one.
	}
	if err := netlink.AddrReplace(link, address); err != nil {
		return fmt.Errorf("set the address %s: %w", address, err)
	}
	return nil
}

// closesWithin reports whether done closes in time.
func closesWithin(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}
