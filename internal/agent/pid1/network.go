//go:build linux

package pid1

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/dhcpv4/nclient4"
	"github.com/vishvananda/netlink"
)

// otherNICsAfter is how long only the NIC that booted asks for a lease. The others may be on
// networks where an inspection has no business, and a second lease can replace the default route.
const otherNICsAfter = 30 * time.Second

// startNetwork brings every link up, also those that appear later, and keeps a DHCP lease.
// The channel closes at the first lease. IPv6 addresses come from router advertisements.
func startNetwork(ctx context.Context, bootMAC string) <-chan struct{} {
	// The DHCP client sends nothing until the kernel's random pool is ready. Reading from it makes it ready.
	rand.Text()

	n := &network{bootMAC: bootMAC, started: map[int]bool{}, leased: make(chan struct{})}
	n.markLeased = sync.OnceFunc(func() { close(n.leased) })
	go func() {
		for {
			n.startNewLinks(ctx)
			if closesWithin(time.Second, ctx.Done()) {
				return
			}
		}
	}()
	return n.leased
}

// network is the state of the machine's links.
type network struct {
	bootMAC    string        // empty if the boot NIC is not known
	started    map[int]bool  // by link index
	leased     chan struct{} // closes at the first lease
	markLeased func()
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
		if nic.EncapType == "ether" {
			go n.runDHCP(ctx, link)
		}
	}
}

// runDHCP keeps a lease on a link. A NIC other than the boot NIC asks only if no lease comes in time.
func (n *network) runDHCP(ctx context.Context, link netlink.Link) {
	isOtherNIC := n.bootMAC != "" && link.Attrs().HardwareAddr.String() != n.bootMAC
	if isOtherNIC && closesWithin(otherNICsAfter, n.leased) {
		return
	}
	keepLease(ctx, link, n.markLeased)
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

// keepLease gets a DHCP lease, and a new one each time that half of it has passed, until ctx ends.
func keepLease(ctx context.Context, link netlink.Link, markLeased func()) {
	name := link.Attrs().Name
	var held *netlink.Addr
	var pause time.Duration
	for !closesWithin(pause, ctx.Done()) {
		ack, err := requestLease(ctx, name)
		if err == nil {
			held, err = configure(link, ack, held)
		}
		if err != nil {
			slog.Warn("no DHCP lease", "interface", name, "error", err)
			pause = 2 * time.Second
			continue
		}
		slog.Info("got a DHCP lease", "interface", name, "address", held.IPNet.String())
		markLeased()
		pause = max(ack.IPAddressLeaseTime(time.Hour)/2, 10*time.Second)
	}
}

func requestLease(ctx context.Context, name string) (*dhcpv4.DHCPv4, error) {
	client, err := nclient4.New(name, nclient4.WithTimeout(time.Second), nclient4.WithRetry(4))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	lease, err := client.Request(ctx)
	if err != nil {
		return nil, err
	}
	return lease.ACK, nil
}

// configure applies a lease in place of the address held so far, and returns the one now held.
func configure(link netlink.Link, ack *dhcpv4.DHCPv4, held *netlink.Addr) (*netlink.Addr, error) {
	address := &netlink.Addr{IPNet: &net.IPNet{IP: ack.YourIPAddr, Mask: ack.SubnetMask()}}
	if address.Mask == nil {
		address.Mask = address.IP.DefaultMask()
	}
	if held != nil && !held.Equal(*address) {
		_ = netlink.AddrDel(link, held) // A stale address does less harm than no new one.
	}
	if err := netlink.AddrReplace(link, address); err != nil {
		return nil, fmt.Errorf("set the address %s: %w", address, err)
	}
	var routeErr error
	if routers := ack.Router(); len(routers) > 0 {
		routeErr = netlink.RouteReplace(&netlink.Route{LinkIndex: link.Attrs().Index, Gw: routers[0]})
	}
	var resolvers []byte
	for _, server := range ack.DNS() {
		resolvers = fmt.Appendf(resolvers, "nameserver %s\n", server)
	}
	resolversErr := os.WriteFile("/etc/resolv.conf", resolvers, 0o644)
	if err := errors.Join(routeErr, resolversErr); err != nil {
		slog.Warn("only the local network can be reached", "error", err)
	}
	return address, nil
}
