package node

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
)

// VirtualMedia is the boot_interface of a node that boots an ISO through its BMC, by Ironic's name.
const VirtualMedia = "redfish-virtual-media"

// UsesVirtualMedia also knows the name that Ironic has for Dell's variant.
func (n Node) UsesVirtualMedia() bool {
	name := n.Text("boot_interface")
	return name == VirtualMedia || name == "idrac-"+VirtualMedia
}

// The keys of driver_info that give the ramdisk an address where there is no DHCP.
// None ends in _address, which would make it a BMC's.
const (
	RamdiskIPKey      = "ramdisk_ip"
	RamdiskGatewayKey = "ramdisk_gateway"
	RamdiskDNSKey     = "ramdisk_dns"
)

// The kernel parameters by which the agent is told of that address.
const (
	IPParam      = "muster-ip"
	GatewayParam = "muster-gateway"
	DNSParam     = "muster-dns"
)

// maxNameServers is as many as a resolver uses.
const maxNameServers = 3

// StaticAddress is what a ramdisk would otherwise get by DHCP. The zero value stands for DHCP.
type StaticAddress struct {
	IP          netip.Prefix
	Gateway     netip.Addr // may be unset
	NameServers []netip.Addr
}

// IsSet is false for the zero value.
func (a StaticAddress) IsSet() bool { return a.IP.IsValid() }

// StaticAddress reads the address from driver_info.
func (n Node) StaticAddress() (StaticAddress, error) {
	text := func(key string) string {
		if n.DriverInfo[key] == nil {
			return ""
		}
		return strings.TrimSpace(fmt.Sprint(n.DriverInfo[key]))
	}
	address, err := ParseStaticAddress(text(RamdiskIPKey), text(RamdiskGatewayKey), text(RamdiskDNSKey))
	if address.IsSet() && !n.UsesVirtualMedia() {
		return StaticAddress{}, fmt.Errorf("%s needs the boot_interface %s, as a boot from the network needs DHCP", RamdiskIPKey, VirtualMedia)
	}
	return address, err
}

// ParseStaticAddress reads an address with its prefix length, a gateway, and a list of name servers. Each may be "".
func ParseStaticAddress(ip, gateway, nameServers string) (a StaticAddress, err error) {
	if ip == "" && gateway+nameServers != "" {
		return StaticAddress{}, fmt.Errorf("%s and %s need %s", RamdiskGatewayKey, RamdiskDNSKey, RamdiskIPKey)
	}
	if ip == "" {
		return StaticAddress{}, nil
	}
	if a.IP, err = parseHostPrefix(ip); err != nil {
		return StaticAddress{}, fmt.Errorf("%s %.64q %w", RamdiskIPKey, ip, err)
	}
	if gateway != "" {
		a.Gateway = parsePlainAddress(gateway)
		isLinkLocal6 := a.IP.Addr().Is6() && a.Gateway.Is6() && a.Gateway.IsLinkLocalUnicast()
		if a.Gateway == a.IP.Addr() || !a.IP.Contains(a.Gateway) && !isLinkLocal6 {
			return StaticAddress{}, fmt.Errorf("%s %.64q is not another address in %s", RamdiskGatewayKey, gateway, a.IP.Masked())
		}
	}
	for _, text := range strings.FieldsFunc(nameServers, func(r rune) bool { return r == ',' || r == ' ' }) {
		server := parsePlainAddress(text)
		if !server.IsValid() || len(a.NameServers) == maxNameServers {
			return StaticAddress{}, fmt.Errorf("%s %.64q is not a list of up to %d IP addresses", RamdiskDNSKey, nameServers, maxNameServers)
		}
		a.NameServers = append(a.NameServers, server)
	}
	return a, nil
}

// parseHostPrefix's error continues a sentence that begins with the text.
func parseHostPrefix(text string) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(text)
	address := prefix.Addr()
	if err != nil || prefix.Bits() == 0 || address.Is4In6() {
		return netip.Prefix{}, errors.New("is not an address with its prefix length; write it like 192.0.2.50/24")
	}
	isEndOfSubnet := address == prefix.Masked().Addr() || !prefix.Contains(address.Next())
	if !address.IsGlobalUnicast() || address.Is4() && prefix.Bits() < 31 && isEndOfSubnet {
		return netip.Prefix{}, errors.New("is an address that no machine can have")
	}
	return prefix, nil
}

// parsePlainAddress returns the zero Addr for anything else. A zone is free text, which must not reach a command line.
func parsePlainAddress(text string) netip.Addr {
	address, err := netip.ParseAddr(text)
	if err != nil || address.Zone() != "" {
		return netip.Addr{}
	}
	return address
}

// KernelParams tells the agent of the address. It is "" for DHCP.
func (a StaticAddress) KernelParams() string {
	if !a.IsSet() {
		return ""
	}
	params := IPParam + "=" + a.IP.String()
	if a.Gateway.IsValid() {
		params += " " + GatewayParam + "=" + a.Gateway.String()
	}
	var servers []string
	for _, server := range a.NameServers {
		servers = append(servers, server.String())
	}
	if len(servers) > 0 {
		params += " " + DNSParam + "=" + strings.Join(servers, ",")
	}
	return params
}
