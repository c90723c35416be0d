package lookup

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"muster/internal/node"
	"muster/internal/run"
)

// Resolver looks host names up. *net.Resolver is one.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// resolveTimeout bounds all the names of one node, as a start waits for them.
const resolveTimeout = 3 * time.Second

// KeysOf returns the values by which the node's report will be recognised, and a warning for each name that does not resolve.
func (f Finder) KeysOf(ctx context.Context, n node.Node) (keys []run.LookupKey, warnings []run.Event, err error) {
	ports, err := f.Registry.Ports(ctx, n.UUID)
	if err != nil {
		return nil, nil, err
	}
	keys = PortKeys(ports)
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	for _, host := range n.BMCHosts() {
		addresses, err := f.resolve(ctx, host)
		if err != nil {
			warnings = append(warnings, run.Event{Level: run.Warning, Step: "start",
				Message: fmt.Sprintf("the BMC's name %q does not resolve, so a report cannot be matched by it", host)})
		}
		keys = append(keys, bmcKeys(addresses...)...)
	}
	return keys, warnings, nil
}

// literalBMCKeys resolves no names, as an anonymous report must not make us wait for DNS.
func literalBMCKeys(n node.Node) (keys []run.LookupKey) {
	for _, host := range n.BMCHosts() {
		if address, err := netip.ParseAddr(host); err == nil {
			keys = append(keys, bmcKeys(address)...)
		}
	}
	return keys
}

func bmcKeys(addresses ...netip.Addr) (keys []run.LookupKey) {
	for _, address := range addresses {
		// Loopback is a tunnel or a virtual BMC, never what the machine itself reports.
		address = address.Unmap().WithZone("")
		if !address.IsLoopback() && !address.IsUnspecified() {
			keys = append(keys, run.LookupKey{Kind: run.BMC, Value: address.String()})
		}
	}
	return keys
}

func (f Finder) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, nil
	}
	return f.Resolver.LookupNetIP(ctx, "ip", host)
}

// DescribeKeys lists lookup keys for an operator.
func DescribeKeys(keys []run.LookupKey) string {
	if len(keys) == 0 {
		return "the node's UUID only"
	}
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i] = key.Value
	}
	return shortList(values)
}

// PortKeys returns a key for each port.
func PortKeys(ports []node.Port) []run.LookupKey {
	keys := make([]run.LookupKey, len(ports))
	for i, port := range ports {
		keys[i] = run.LookupKey{Kind: run.OtherMAC, Value: port.Address}
		// Several vendors give every BMC's virtual NIC one MAC that begins with fa.
		if port.PXEEnabled && !strings.HasPrefix(port.Address, "fa:") {
			keys[i].Kind = run.PXEMAC
		}
	}
	return keys
}
