package inventory

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"muster/internal/node"
)

// MACs returns the distinct MACs by which the machine can be recognised: those of its NICs.
func (r *Report) MACs() []string {
	var macs []string
	skip := r.InternalLinks()
	for _, nic := range r.Inventory.Interfaces {
		mac := nic.MAC()
		if mac != "" && !skip[mac] && !nic.IsLoopback() {
			skip[mac] = true
			macs = append(macs, mac)
		}
	}
	return macs
}

// BMCAddresses returns the BMC's addresses in canonical form, without the values that mean "unknown".
func (r *Report) BMCAddresses() []string {
	// Agents of 2017 and earlier sent them outside the inventory.
	oldV4, _ := r.Extras["ipmi_address"].(string)
	oldV6, _ := r.Extras["ipmi_v6address"].(string)
	var addresses []string
	for _, text := range []string{cmp.Or(r.Inventory.BMCAddress, oldV4), cmp.Or(r.Inventory.BMCV6Address, oldV6)} {
		address := bmcAddress(text)
		if address != "" && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func bmcAddress(text string) string {
	ip := parseIP(text)
	if !ip.IsGlobalUnicast() && !ip.IsLinkLocalUnicast() {
		return ""
	}
	return ip.String()
}

// PXEMAC returns the MAC of the NIC that the machine booted from, or "".
func (r *Report) PXEMAC() string {
	outside, _ := r.Extras["boot_interface"].(string)
	return cmp.Or(bootMAC(r.Inventory.Boot.PXEInterface), bootMAC(outside))
}

// bootMAC reads BOOTIF, in which PXELINUX puts the hardware type before the MAC.
func bootMAC(text string) string {
	text = strings.TrimSpace(text)
	if len(text) == len("01-52-54-00-12-34-56") {
		text = text[len("01-"):]
	}
	return usableMAC(text)
}

// MAC returns the address in lower case with colons, or "" if it cannot be a port's.
func (i Interface) MAC() string { return usableMAC(i.MACAddress) }

func usableMAC(text string) string {
	mac, _ := node.ParseMAC(text)
	if mac == "00:00:00:00:00:00" || mac == "ff:ff:ff:ff:ff:ff" {
		return ""
	}
	return mac
}

// IPs returns the interface's valid addresses, IPv4 first, without zones.
func (i Interface) IPs() []netip.Addr {
	var ips []netip.Addr
	for _, text := range []string{i.IPv4Address, i.IPv6Address} {
		if ip := parseIP(text); ip.IsValid() && !ip.IsUnspecified() {
			ips = append(ips, ip)
		}
	}
	return ips
}

// IsLoopback reports whether the interface is named lo or has a loopback address.
func (i Interface) IsLoopback() bool {
	ips := i.IPs()
	return i.Name == "lo" || len(ips) > 0 && ips[0].IsLoopback()
}

// parseIP drops a prefix length, brackets and a zone. It returns the zero Addr for anything else.
func parseIP(text string) netip.Addr {
	text, _, _ = strings.Cut(strings.TrimSpace(text), "/")
	ip, _ := netip.ParseAddr(strings.Trim(text, "[]"))
	return ip.WithZone("").Unmap()
}
