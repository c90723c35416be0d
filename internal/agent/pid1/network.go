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
// networks where an inspection has no business, and a second address can draw the route away.
const otherNICsAfter = 30 * time.Second

// startNetwork brings every link up, also those that appear later, and keeps a DHCP lease.
// The channel closes at the first lease. IPv6 addresses come from router advertisements.
func startNetwork(ctx context.Context, bootMAC string) <-chan struct{} {
	// The DHCP client sends nothing until the kernel's random pool is ready. This makes it so.
	rand.Text()

	leased := make(chan struct{})
	announce := sync.OnceFunc(func() { close(leased) })
	started := map[int]bool{}
	scan := func() {
		links, err := netlink.LinkList()
		if err != nil {
			slog.Warn("cannot list the NICs", "error", err)
		}
		for _, link := range links {
			nic := link.Attrs()
			if started[nic.Index] {
				continue
			}
			started[nic.Index] = true
			if err := netlink.LinkSetUp(link); err != nil {
				slog.Warn("a NIC did not come up", "interface", nic.Name, "error", err)
			} else if nic.EncapType == "ether" {
				go func() {
					if bootMAC == "" || nic.HardwareAddr.String() == bootMAC || !within(otherNICsAfter, leased) {
						keepLease(ctx, link, announce)
					}
				}()
			}
		}
	}
	go func() {
		for scan(); !within(time.Second, ctx.Done()); {
			scan()
		}
	}()
	return leased
}

// within reports whether done closes in time.
func within(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

func keepLease(ctx context.Context, link netlink.Link, announce func()) {
	name := link.Attrs().Name
	var held *netlink.Addr
	for pause := time.Duration(0); !within(pause, ctx.Done()); {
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
		announce()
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
	var problem error
	if routers := ack.Router(); len(routers) > 0 {
		problem = netlink.RouteReplace(&netlink.Route{LinkIndex: link.Attrs().Index, Gw: routers[0]})
	}
	var resolvers []byte
	for _, server := range ack.DNS() {
		resolvers = fmt.Appendf(resolvers, "nameserver %s\n", server)
	}
	if problem = errors.Join(problem, os.WriteFile("/etc/resolv.conf", resolvers, 0o644)); problem != nil {
		slog.Warn("only the local network can be reached", "error", problem)
	}
	return address, nil
}
