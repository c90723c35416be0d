package hooks

import (
	"fmt"
	"net/netip"
	"strings"

	"muster/internal/config"
	"muster/internal/hardware/inventory"
)

// physicalNetwork sets each port's physical_network from the address that its NIC was given.
var physicalNetwork = hook{
	name:      "physical-network",
	needs:     []string{"validate-interfaces"},
	configure: newPhysicalNetwork,
}

type subnet struct {
	prefix  netip.Prefix
	network string
}

func newPhysicalNetwork(settings config.Processing) (step, error) {
	var subnets []subnet
	for _, pair := range settings.PhysicalNetworkCIDRMap {
		// The last colon, as an IPv6 prefix has its own.
		colon := max(strings.LastIndex(pair, ":"), 0)
		prefix, err := netip.ParsePrefix(strings.TrimSpace(pair[:colon]))
		network := strings.TrimSpace(strings.TrimPrefix(pair[colon:], ":"))
		valid := err == nil && network != ""
		if !valid {
			return nil, fmt.Errorf("setting inspection.physical_network_cidr_map: %q is not CIDR:name, such as 192.0.2.0/24:physnet1", pair)
		}
		if prefix != prefix.Masked() {
			return nil, fmt.Errorf("setting inspection.physical_network_cidr_map: %s has host bits; did you mean %s?", prefix, prefix.Masked())
		}
		subnets = append(subnets, subnet{prefix: prefix, network: network})
	}
	return func(s *state) error {
		for port := range s.changeablePorts() {
			network := networkOf(s.nics[port.Address], subnets)
			if network != "" && (port.PhysicalNetwork == "" || s.settings.OverwriteExisting) {
				port.PhysicalNetwork = network
			}
		}
		return nil
	}, nil
}

func networkOf(group []inventory.Interface, subnets []subnet) string {
	for _, nic := range group {
		for _, ip := range nic.IPs() {
			for _, s := range subnets {
				if s.prefix.Contains(ip) {
					return s.network
				}
			}
		}
	}
	return ""
}
