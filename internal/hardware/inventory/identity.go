package inventory

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"muster/internal/node"
)

// MACs returns the distinct MACs by which the machine can be recognised.
func (r *Report) MACs() []string {
	var macs []string
	seen := map[string]bool{}
	for _, nic := range r.Inventory.Interfaces {
		mac := nic.MAC()
		if mac != "" && !seen[mac] && !nic.IsLoopback() {
			seen[mac] = true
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

// TLVs returns the LLDP frame that an interface received, from whichever collector has it.
func (r *Report) TLVs(nic Interface) []TLV {
	tlvs := r.RawLLDP[nic.Name]
	if len(tlvs) > 0 && nic.Name != "" {
		return tlvs
	}
	return nic.LLDP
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

// Volumes returns the disks, with several paths to one volume counted once.
func (i Inventory) Volumes() []Disk {
	type identity struct {
		wwn, serial string
		size        int64
	}
	var volumes []Disk
	seen := map[identity]bool{}
	for _, disk := range i.Disks {
		id := identity{wwn: disk.WorldWideName(), serial: Known(disk.Serial), size: disk.Size}
		if !seen[id] {
			volumes = append(volumes, disk)
		}
		if id.wwn != "" || id.serial != "" { // disks without identifiers all count
			seen[id] = true
		}
	}
	return volumes
}

// WorldWideName returns the WWN with its extension, as a RAID controller gives all its volumes one WWN.
func (d Disk) WorldWideName() string {
	if full := Known(d.WWNWithExtension); full != "" {
		return strings.ToLower(full)
	}
	return strings.ToLower(Known(d.WWN) + strings.TrimPrefix(Known(d.WWNVendorExtension), "0x"))
}

var placeholders = []string{
	"unknown", "none", "null", "n/a", "na", "not specified", "not provided", "not available", "not applicable",
	"default string", "to be filled by o.e.m.", "system serial number", "system product name",
	"system manufacturer", "0123456789", "no dimm",
}

// Known trims text from firmware, and returns "" for the many ways in which it says "unknown".
func Known(text string) string {
	text = strings.TrimSpace(text)
	lower := strings.ToLower(text)
	onlyZeros := strings.Trim(strings.TrimPrefix(lower, "0x"), "0 -.:") == ""
	if onlyZeros || slices.Contains(placeholders, lower) {
		return ""
	}
	return text
}

// PCIID writes a vendor, product or class ID in one way: lower case, without 0x.
func PCIID(text string) string {
	return strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "0x")
}

// Model returns the device's vendor and product IDs as lspci writes them, such as 10de:1eb8.
func (d PCIDevice) Model() string { return PCIID(d.VendorID) + ":" + PCIID(d.ProductID) }
