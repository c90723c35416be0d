package netboot

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/netip"
	"os"
	"slices"
	"time"

	"github.com/mdlayher/packet"

	"muster/internal/config"
)

const (
	arpEtherType = 0x0806
	arpLength    = 28
	// arpWait is how long hosts get to answer. A BMC is slow, but not that slow.
	arpWait = 500 * time.Millisecond
)

// arpRequest begins a request for an IPv4 address on Ethernet. The sender's MAC and address follow, then the target's.
var arpRequest = []byte{0, 1, 8, 0, 6, 4, 0, 1}

// neighbours returns the addresses that are not ours to give out, with the MAC that has each.
// Only a pool that nobody chose is searched for other hosts.
func (s *Server) neighbours(ctx context.Context) map[netip.Addr]string {
	neighbours := map[netip.Addr]string{}
	if !s.settings.IsProxy() && len(s.settings.Pools) == 0 {
		found, err := findNeighbours(s.link, s.pools[0])
		if err != nil {
			s.log.Warn("cannot check that the pool's addresses are unused; set netboot.pools to a range that is", "error", err)
		}
		maps.Copy(neighbours, found)
		// A machine that has its address from us will give it back. If this fails, the pool is only smaller.
		leases, _ := s.store.DHCPLeases(ctx)
		for _, lease := range leases {
			if address, _ := netip.ParseAddr(lease.Address); neighbours[address] == lease.MAC {
				delete(neighbours, address)
			}
		}
	}
	for _, own := range ipv4Prefixes(s.link.Interface) {
		neighbours[own.Addr()] = ""
	}
	return neighbours
}

// findNeighbours asks by ARP which addresses of a pool are in use, and returns the MAC that has each.
func findNeighbours(l link, pool config.Pool) (map[netip.Addr]string, error) {
	conn, err := packet.Listen(&l.Interface, packet.Datagram, arpEtherType, nil)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	go func() {
		everyone := &packet.Addr{HardwareAddr: net.HardwareAddr{255, 255, 255, 255, 255, 255}}
		for address := pool.First; pool.Contains(address); address = address.Next() {
			request := slices.Concat(arpRequest, l.HardwareAddr, l.prefix.Addr().AsSlice(), make([]byte, 6), address.AsSlice())
			_, _ = conn.WriteTo(request, everyone) // It fails without a link, and then nobody can answer.
			time.Sleep(500 * time.Microsecond)     // Switches drop bursts of broadcasts.
		}
		_ = conn.SetReadDeadline(time.Now().Add(arpWait))
	}()

	neighbours := map[netip.Addr]string{}
	message := make([]byte, arpLength)
	for {
		n, _, err := conn.ReadFrom(message)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return neighbours, nil
		}
		if err != nil {
			return nil, err
		}
		// Any message shows that its sender has the address, whether it is a reply or not.
		senderMAC, sender := net.HardwareAddr(message[8:14]), addressOf(message[14:18])
		if n == arpLength && pool.Contains(sender) {
			neighbours[sender] = senderMAC.String()
		}
	}
}
