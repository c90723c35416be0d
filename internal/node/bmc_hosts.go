package node

import (
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// BMCHosts returns the hosts that the node's driver_info names.
func (n Node) BMCHosts() []string {
	// Behind a bridge, the address is the chassis manager's and not the one the machine knows.
	bridging, _ := n.DriverInfo["ipmi_bridging"].(string)
	bridged := bridging != "" && bridging != "no"
	var hosts []string
	for _, key := range slices.Sorted(maps.Keys(n.DriverInfo)) {
		value, _ := n.DriverInfo[key].(string)
		isIPMI := strings.HasPrefix(key, "ipmi_")
		isAddress := key == "ipmi_address" || key == "drac_host" || !isIPMI && strings.HasSuffix(key, "_address")
		if !isAddress || isIPMI && bridged {
			continue
		}
		if host := HostOf(value); host != "" {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// HostOf takes the host from a URL, from HOST:PORT, or from an IPv6 address with or without brackets.
func HostOf(address string) string {
	address = strings.TrimSpace(address)
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	address = address[strings.LastIndexByte(address, '@')+1:] // No part of a password may be taken for the host.
	address, _, _ = strings.Cut(address, "/")
	if _, err := netip.ParseAddr(address); err == nil {
		return address
	}
	parsed, err := url.Parse("//" + address)
	if err != nil {
		return ""
	}
	return parsed.Hostname()
}
