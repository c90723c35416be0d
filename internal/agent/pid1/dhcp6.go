//go:build linux

package pid1

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv6"
	"github.com/insomniacslk/dhcp/dhcpv6/nclient6"
	"github.com/insomniacslk/dhcp/iana"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// The kernel acts on router advertisements itself: it sets the routes, and forms addresses where they allow that.

// awaitIPv6 marks the network as ready once a link has a global address, from a router or from a lease.
func (n *network) awaitIPv6(ctx context.Context, link netlink.Link) {
	if !awaitAddress(ctx, link, net.IP.IsGlobalUnicast) {
		return
	}
	if n.needs.ipv4 {
		closesWithin(ipv4Grace, n.ready)
	}
	n.markReady()
}

// awaitAddress waits until a link can use an IPv6 address of some kind, or reports that ctx has ended.
func awaitAddress(ctx context.Context, link netlink.Link, isOfKind func(net.IP) bool) bool {
	isUsable := func(a netlink.Addr) bool { return isOfKind(a.IP) && a.Flags&unix.IFA_F_TENTATIVE == 0 }
	for {
		addresses, _ := netlink.AddrList(link, netlink.FAMILY_V6) // The next look may succeed.
		if slices.ContainsFunc(addresses, isUsable) {
			return true
		}
		if closesWithin(200*time.Millisecond, ctx.Done()) {
			return false
		}
	}
}

// keepLease6 gets a DHCPv6 lease, and a new one each time that half of it has passed, until ctx ends.
func (n *network) keepLease6(ctx context.Context, link netlink.Link) {
	const shortestPause, longestPause = 2 * time.Second, time.Minute
	name := link.Attrs().Name
	var held *netlink.Addr
	var pause time.Duration
	for !closesWithin(pause, ctx.Done()) && awaitAddress(ctx, link, net.IP.IsLinkLocalUnicast) {
		reply, err := requestLease6(ctx, link)
		var lifetime time.Duration
		if err == nil {
			held, lifetime, err = n.applyLease6(link, reply, held)
		}
		if err != nil {
			// Many networks have no server, so this is asked less and less often.
			slog.Info("no DHCPv6 lease", "interface", name, "reason", err)
			pause = min(max(2*pause, shortestPause), longestPause)
			continue
		}
		slog.Info("got a DHCPv6 lease", "interface", name, "address", held.IP.String())
		pause = max(lifetime/2, 10*time.Second)
	}
}

// requestLease6 asks for an address. If no server offers one, it asks for the name servers alone.
func requestLease6(ctx context.Context, link netlink.Link) (*dhcpv6.Message, error) {
	nic := link.Attrs()
	zone := strconv.Itoa(nic.Index) // and not its name, whose index Go remembers even after a driver has made the NIC anew
	own, err := dhcpv6.GetLinkLocalAddr(nic.Name)
	if err != nil {
		return nil, err
	}
	conn, err := net.ListenUDP("udp6", &net.UDPAddr{IP: own, Port: dhcpv6.DefaultClientPort, Zone: zone})
	if err != nil {
		return nil, err
	}
	servers := net.UDPAddr{IP: dhcpv6.AllDHCPRelayAgentsAndServers, Port: dhcpv6.DefaultServerPort, Zone: zone}
	client, err := nclient6.NewWithConn(conn, nic.HardwareAddr, nclient6.WithBroadcastAddr(&servers), nclient6.WithTimeout(time.Second), nclient6.WithRetry(2))
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	defer client.Close()
	// The library's own ID holds the time, so each renewal would take another address.
	id := dhcpv6.WithClientID(&dhcpv6.DUIDLL{HWType: iana.HWTypeEthernet, LinkLayerAddr: nic.HardwareAddr})
	offer, err := client.Solicit(ctx, id)
	if err == nil && leasedAddress(offer) != nil {
		return client.Request(ctx, offer)
	}
	question, err := dhcpv6.NewMessage(id, dhcpv6.WithOption(dhcpv6.OptElapsedTime(0)), dhcpv6.WithRequestedOptions(dhcpv6.OptionDNSRecursiveNameServer))
	if err != nil {
		return nil, err
	}
	question.MessageType = dhcpv6.MessageTypeInformationRequest
	return client.SendAndRead(ctx, &servers, question, nclient6.IsMessageType(dhcpv6.MessageTypeReply))
}

// leasedAddress returns nil if the server gives none. One without a lifetime is being taken back.
func leasedAddress(message *dhcpv6.Message) *dhcpv6.OptIAAddress {
	for _, association := range message.Options.IANA() {
		for _, address := range association.Options.Addresses() {
			if address.ValidLifetime > 0 {
				return address
			}
		}
	}
	return nil
}

// applyLease6 applies a lease in place of the address held so far, and returns the one now held.
func (n *network) applyLease6(link netlink.Link, reply *dhcpv6.Message, held *netlink.Addr) (*netlink.Addr, time.Duration, error) {
	n.resolvers.set(fromDHCP6, link.Attrs().Index, reply.Options.DNS())
	lease := leasedAddress(reply)
	if lease == nil {
		return held, 0, errors.New("the server gives no address")
	}
	address := &netlink.Addr{IPNet: &net.IPNet{IP: lease.IPv6Addr, Mask: net.CIDRMask(128, 128)}}
	if err := replaceAddress(link, held, address); err != nil {
		return held, 0, err
	}
	if err := assumeLocalNetwork(link, address.IP); err != nil {
		slog.Warn("the local IPv6 network cannot be reached", "error", err)
	}
	return address, lease.ValidLifetime, nil
}

// assumeLocalNetwork takes the address's /64 to be on the link, unless a router has given routes.
// A lease has no prefix length, and an isolated provisioning network often has no router.
func assumeLocalNetwork(link netlink.Link, address net.IP) error {
	routes, err := netlink.RouteList(link, netlink.FAMILY_V6)
	if err != nil {
		return err
	}
	leadsToService := func(r netlink.Route) bool {
		return r.Gw != nil || r.Dst != nil && r.Dst.Contains(address) && !r.Dst.IP.Equal(address)
	}
	if slices.ContainsFunc(routes, leadsToService) {
		return nil
	}
	const lastResort = 2048 // The kernel's own routes have lower metrics.
	mask := net.CIDRMask(64, 128)
	return netlink.RouteReplace(&netlink.Route{LinkIndex: link.Attrs().Index, Dst: &net.IPNet{IP: address.Mask(mask), Mask: mask}, Priority: lastResort})
}
