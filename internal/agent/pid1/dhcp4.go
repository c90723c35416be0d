//go:build linux

package pid1

import (
	"context"
	"log/slog"
	"net"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/dhcpv4/nclient4"
	"github.com/vishvananda/netlink"
)

// keepLease4 gets a DHCP lease, and a new one each time that half of it has passed, until ctx ends.
func (n *network) keepLease4(ctx context.Context, link netlink.Link) {
	name := link.Attrs().Name
	var held *netlink.Addr
	var pause time.Duration
	for !closesWithin(pause, ctx.Done()) {
		ack, err := requestLease4(ctx, name)
		if err == nil {
			held, err = n.applyLease4(link, ack, held)
		}
		if err != nil {
			slog.Warn("no DHCP lease", "interface", name, "error", err)
			pause = 2 * time.Second
			continue
		}
		slog.Info("got a DHCP lease", "interface", name, "address", held.IPNet.String())
		if n.needs.ipv4 {
			n.markReady()
		}
		pause = max(ack.IPAddressLeaseTime(time.Hour)/2, 10*time.Second)
	}
}

func requestLease4(ctx context.Context, name string) (*dhcpv4.DHCPv4, error) {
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

// applyLease4 applies a lease in place of the address held so far, and returns the one now held.
func (n *network) applyLease4(link netlink.Link, ack *dhcpv4.DHCPv4, held *netlink.Addr) (*netlink.Addr, error) {
	address := &netlink.Addr{IPNet: &net.IPNet{IP: ack.YourIPAddr, Mask: ack.SubnetMask()}}
	if address.Mask == nil {
		address.Mask = address.IP.DefaultMask()
	}
	if err := replaceAddress(link, held, address); err != nil {
		return nil, err
	}
	if routers := ack.Router(); len(routers) > 0 {
		if err := netlink.RouteReplace(&netlink.Route{LinkIndex: link.Attrs().Index, Gw: routers[0]}); err != nil {
			slog.Warn("only the local network can be reached", "error", err)
		}
	}
	n.resolvers.set(fromDHCP4, link.Attrs().Index, ack.DNS())
	return address, nil
}
