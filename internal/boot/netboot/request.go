package netboot

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/iana"

	"muster/internal/run"
)

const (
	// maxPacket is the most that an Ethernet frame holds after the IP and UDP headers.
	maxPacket = 1472
	// maxEchoed bounds each option that a reply repeats, so that the reply fits a packet too.
	maxEchoed = 255
	// bootServerPort is where firmware asks a proxy what to boot, once it has an address.
	bootServerPort = 4011
)

// request is a DHCP message from a machine.
type request struct {
	*dhcpv4.DHCPv4
	mac     string
	client  client
	relay   relay
	from    netip.AddrPort
	port    int // at which it arrived
	heardAt run.Time
}

// parseRequest copies what it needs of the packet.
func parseRequest(packet []byte, from netip.AddrPort, port int) (request, error) {
	if len(packet) > maxPacket {
		return request{}, fmt.Errorf("it is longer than %d bytes", maxPacket)
	}
	message, err := dhcpv4.FromBytes(slices.Clone(packet))
	if err != nil {
		return request{}, err
	}
	isOverlong := func(code dhcpv4.OptionCode) bool { return len(message.Options.Get(code)) > maxEchoed }
	switch {
	case message.OpCode != dhcpv4.OpcodeBootRequest:
		return request{}, errors.New("it is not a request")
	case message.HWType != iana.HWTypeEthernet || len(message.ClientHWAddr) != 6:
		return request{}, errors.New("it is not from an Ethernet NIC")
	case !isUnicastOrUnset(message.GatewayIPAddr) || !isUnicastOrUnset(message.ClientIPAddr):
		return request{}, errors.New("it names an address that no reply can go to")
	case slices.ContainsFunc(echoedOptions, isOverlong):
		return request{}, fmt.Errorf("an option is longer than %d bytes", maxEchoed)
	}
	return request{
		DHCPv4:  message,
		mac:     message.ClientHWAddr.String(),
		client:  clientOf(message),
		relay:   relayOf(message),
		from:    from,
		port:    port,
		heardAt: run.Now(),
	}, nil
}

func isUnicastOrUnset(ip net.IP) bool { return ip.IsUnspecified() || ip.IsGlobalUnicast() }

// addressOf returns the zero value for anything but an IPv4 address, and for 0.0.0.0, which DHCP writes for none.
func addressOf(ip []byte) netip.Addr {
	address, _ := netip.AddrFromSlice(ip)
	address = address.Unmap()
	if !address.Is4() || address.IsUnspecified() {
		return netip.Addr{}
	}
	return address
}

// wanted is the address that the machine asks for, or already has.
func (r request) wanted() netip.Addr {
	return cmp.Or(addressOf(r.RequestedIPAddress()), addressOf(r.ClientIPAddr))
}

// describe says who asked, and from where.
func (r request) describe() string {
	return strings.TrimSpace(fmt.Sprintf("%s asked %s %s", r.mac, r.client.describe(), r.relay.describe()))
}
