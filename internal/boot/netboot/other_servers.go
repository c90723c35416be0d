package netboot

import (
	"context"
	"errors"
	"net/netip"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/dhcpv4/nclient4"
)

const (
	// probeClass marks our own search for other servers, which a leader must not answer for its standby.
	probeClass = "muster-probe"
	// probeWait allows for a server that pings an address before it offers it.
	probeWait = 5 * time.Second
)

func (s *Server) warnOfOtherServer(ctx context.Context) {
	other, err := findOtherServer(ctx, s.link)
	switch {
	case err != nil:
		s.log.Warn("cannot check for another DHCP server", "error", err)
	case other.IsValid():
		s.log.Warn("another DHCP server answers on this network, and machines may take its offer; stop it, or set netboot.mode=proxy", "server", other)
	}
}

// findOtherServer asks for an address, as a machine would, and returns the server that offers one, if any. It takes no lease.
func findOtherServer(ctx context.Context, l link) (netip.Addr, error) {
	client, err := nclient4.New(l.Name, nclient4.WithTimeout(probeWait), nclient4.WithRetry(1))
	if err != nil {
		return netip.Addr{}, err
	}
	defer client.Close()
	offer, err := client.DiscoverOffer(ctx, dhcpv4.WithBroadcast(true), dhcpv4.WithOption(dhcpv4.OptClassIdentifier(probeClass)))
	if errors.Is(err, nclient4.ErrNoResponse) || ctx.Err() != nil {
		return netip.Addr{}, nil
	}
	if err != nil {
		return netip.Addr{}, err
	}
	return addressOf(offer.ServerIdentifier()), nil
}
