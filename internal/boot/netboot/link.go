package netboot

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"muster/internal/config"
)

// link is the interface to the provisioning network.
type link struct {
	net.Interface
	prefix netip.Prefix // our address, with the length of its subnet
}

// findLink checks an interface. An address is given to choose among several.
func findLink(name, address string) (link, error) {
	if name == "" {
		return link{}, fmt.Errorf("no interface is named; give the one on the provisioning network with --interface. %s", listInterfaces())
	}
	nic, err := net.InterfaceByName(name)
	if err != nil {
		return link{}, fmt.Errorf("there is no interface %q; give the one on the provisioning network with --interface. %s", name, listInterfaces())
	}
	if !isEthernet(*nic) {
		return link{}, fmt.Errorf("%s is not an Ethernet interface, so no machine can boot from it. %s", name, listInterfaces())
	}
	prefixes := ipv4Prefixes(*nic)
	bringUp := "ip link set " + name + " up"
	if len(prefixes) == 0 {
		return link{}, fmt.Errorf("%s has no IPv4 address; give it one in a subnet that is not in use, as with: ip address add 10.77.0.1/24 dev %[1]s && %s", name, bringUp)
	}
	if nic.Flags&net.FlagUp == 0 {
		return link{}, fmt.Errorf("%s is down; run: %s", name, bringUp)
	}
	i := slices.IndexFunc(prefixes, func(p netip.Prefix) bool { return address == "" || p.Addr().String() == address })
	if i < 0 {
		return link{}, fmt.Errorf("setting netboot.address: %s does not have the address %s, only %v", name, address, prefixes)
	}
	return link{Interface: *nic, prefix: prefixes[i]}, nil
}

func isEthernet(nic net.Interface) bool {
	return nic.Flags&net.FlagBroadcast != 0 && len(nic.HardwareAddr) == 6
}

func ipv4Prefixes(nic net.Interface) (prefixes []netip.Prefix) {
	addresses, _ := nic.Addrs() // It fails only if the interface has just gone.
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil && prefix.Addr().Is4() && prefix.Addr().IsGlobalUnicast() {
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes
}

func listInterfaces() string {
	all, _ := net.Interfaces() // This is only a hint.
	var names []string
	for _, nic := range all {
		if isEthernet(nic) {
			names = append(names, nic.Name)
		}
	}
	if len(names) == 0 {
		return "This host has no Ethernet interface"
	}
	return "This host has " + strings.Join(names, ", ")
}

// pools returns the configured pools, or else one that is worked out from the interface's subnet.
func (l link) pools(settings config.Netboot) ([]config.Pool, error) {
	pools, err := settings.ParsePools()
	if err != nil {
		return nil, err
	}
	if len(pools) > 0 {
		return pools, nil
	}
	pool, err := defaultPool(l.prefix)
	if err != nil {
		return nil, err
	}
	return []config.Pool{pool}, nil
}

// defaultPool begins in the middle of the subnet, as hosts with fixed addresses are usually at its start.
// It leaves out the last address that a host can have, which is often a router's.
func defaultPool(own netip.Prefix) (config.Pool, error) {
	const (
		smallestSubnet = 29
		largestPool    = 1024
	)
	if own.Bits() > smallestSubnet {
		return config.Pool{}, fmt.Errorf("the subnet of %s is too small to work out a pool from; set netboot.pools, or use a /%d or larger", own, smallestSubnet)
	}
	subnet := own.Masked()
	half := uint32(1) << (31 - own.Bits())
	first := binary.BigEndian.Uint32(subnet.Addr().AsSlice()) + half
	last := first + min(half-2, largestPool) - 1
	toAddress := func(n uint32) netip.Addr { return addressOf(binary.BigEndian.AppendUint32(nil, n)) }
	return config.Pool{Subnet: subnet, First: toAddress(first), Last: toAddress(last)}, nil
}
