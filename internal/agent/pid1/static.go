//go:build linux

package pid1

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// probeTimeout is how long one NIC gets to show that it leads to the service.
const probeTimeout = 4 * time.Second

// keepStatic gives the static address to one NIC after another, until one reaches the service or ctx ends.
// As with DHCP, the NIC that booted is the only one to try at first.
func (n *network) keepStatic(ctx context.Context) {
	began := time.Now()
	var holder netlink.Link
	for {
		for _, link := range n.staticCandidates(time.Since(began) > otherNICsAfter) {
			if holder != nil && holder.Attrs().Index != link.Attrs().Index {
				n.dropStatic(holder)
			}
			holder = link
			err := n.applyStatic(link)
			if err == nil {
				err = n.probe(ctx)
			}
			if err == nil {
				slog.Info("the static address reaches the service", "interface", link.Attrs().Name, "address", n.static.IP.String())
				n.markReady()
				return
			}
			slog.Warn("the static address does not reach the service", "interface", link.Attrs().Name, "error", err)
		}
		if closesWithin(time.Second, ctx.Done()) {
			return
		}
	}
}

// staticCandidates lists the NICs that have a link.
func (n *network) staticCandidates(includeOthers bool) (candidates []netlink.Link) {
	links, _ := netlink.LinkList() // startNewLinks logs the failure.
	for _, link := range links {
		nic := link.Attrs()
		mayTry := includeOthers || !n.isOtherNIC(link)
		if mayTry && nic.EncapType == "ether" && nic.RawFlags&unix.IFF_LOWER_UP != 0 {
			candidates = append(candidates, link)
		}
	}
	return candidates
}

func (n *network) staticAddr() *netlink.Addr {
	ip := n.static.IP
	// Without detection of duplicates, an IPv6 address can be used at once.
	return &netlink.Addr{IPNet: &net.IPNet{IP: ip.Addr().AsSlice(), Mask: net.CIDRMask(ip.Bits(), ip.Addr().BitLen())}, Flags: unix.IFA_F_NODAD}
}

func (n *network) defaultRoute(link netlink.Link) *netlink.Route {
	return &netlink.Route{LinkIndex: link.Attrs().Index, Gw: n.static.Gateway.AsSlice()}
}

func (n *network) applyStatic(link netlink.Link) error {
	if err := replaceAddress(link, nil, n.staticAddr()); err != nil {
		return err
	}
	if n.static.Gateway.IsValid() {
		if err := netlink.RouteReplace(n.defaultRoute(link)); err != nil {
			return fmt.Errorf("set the gateway %s: %w", n.static.Gateway, err)
		}
	}
	var servers []net.IP
	for _, server := range n.static.NameServers {
		servers = append(servers, server.AsSlice())
	}
	n.resolvers.trust(link.Attrs().Index)
	n.resolvers.set(fromKernelParams, link.Attrs().Index, servers)
	return nil
}

// dropStatic ignores failures, as the NIC may have gone, or never have got the address.
func (n *network) dropStatic(link netlink.Link) {
	if n.static.Gateway.IsValid() {
		_ = netlink.RouteDel(n.defaultRoute(link))
	}
	_ = netlink.AddrDel(link, n.staticAddr())
}

// probe returns nil if any callback URL takes a connection.
func (n *network) probe(ctx context.Context) (err error) {
	dialer := net.Dialer{Timeout: n.probeTimeout}
	for _, text := range n.callbackURLs {
		target, parseErr := url.Parse(text)
		if parseErr != nil {
			return parseErr
		}
		var conn net.Conn
		conn, err = dialer.DialContext(ctx, "tcp", net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), target.Scheme)))
		if err == nil {
			conn.Close()
			return nil
		}
	}
	return err
}
