//go:build linux

package hardware

import (
	"cmp"
	"net"
	"regexp"

	"golang.org/x/sys/unix"

	"muster/internal/hardware/inventory"
)

// The first bytes of an InfiniBand port's DHCP client ID.
const infiniBandClientPrefix = "ff:00:00:00:00:00:02:00:00:02:c9:00:"

var pciAddress = regexp.MustCompile(`[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]`)

// nearestPCIAddress returns the card that a device is on, or "". Its path names each bridge that leads there, and then the card.
func nearestPCIAddress(device tree) string {
	addresses := pciAddress.FindAllString(string(device), -1)
	if len(addresses) == 0 {
		return ""
	}
	return addresses[len(addresses)-1]
}

// interfaces lists the NICs, without asking their drivers anything. Only where there is none, as in a container, do virtual links count.
func (t tree) interfaces() []inventory.Interface {
	var physical, virtual []inventory.Interface
	for _, link := range t.children("sys/class/net") {
		nic := inventory.Interface{
			Name: link.name(),
			// A member of a bond shows the bond's address.
			MACAddress: cmp.Or(link.text("bonding_slave/perm_hwaddr"), link.text("address")),
			HasCarrier: link.number("carrier") == 1,
			Vendor:     link.text("device/vendor"),
			Product:    link.text("device/device"),
		}
		address, _ := net.ParseMAC(nic.MACAddress)
		linkType := link.number("type")
		isVirtualFunction := link.has("device/physfn") // of an SR-IOV card
		switch {
		case linkType == unix.ARPHRD_INFINIBAND && len(address) == 20:
			// The address ends in the port's eight-byte GUID. The MAC is that without its middle two bytes.
			guid := address[12:]
			nic.ClientID = infiniBandClientPrefix + guid.String()
			nic.MACAddress = guid[:3].String() + ":" + guid[5:].String()
		case linkType != unix.ARPHRD_ETHER, isVirtualFunction:
			continue
		}
		if !link.has("device") {
			if nic.HasCarrier {
				virtual = append(virtual, nic)
			}
			continue
		}
		if link.has("device/driver") {
			nic.Driver = link.follow("device/driver").name()
		}
		nic.PCIAddress = nearestPCIAddress(link.follow("device"))
		physical = append(physical, nic)
	}
	if len(physical) == 0 {
		return virtual
	}
	return physical
}

// withDetails adds what the NIC's driver must be asked for.
func (t tree) withDetails(nic inventory.Interface) inventory.Interface {
	nic.SpeedMbps, nic.Duplex = linkMode(t.at("sys/class/net").at(nic.Name))
	nic.Firmware, nic.Optics = askDriver(nic.Name)
	return nic
}

// withAddresses adds the NIC's first IPv4 and IPv6 address. A link-local one is used only if there is no other.
func withAddresses(nic inventory.Interface) inventory.Interface {
	link, err := net.InterfaceByName(nic.Name)
	if err != nil {
		return nic
	}
	addresses, _ := link.Addrs() // A NIC without addresses is still worth reporting.
	var linkLocal string
	for _, address := range addresses {
		ip, _, err := net.ParseCIDR(address.String())
		if err != nil {
			continue
		}
		switch {
		case ip.To4() != nil:
			nic.IPv4Address = cmp.Or(nic.IPv4Address, ip.String())
		case ip.IsLinkLocalUnicast():
			linkLocal = ip.String() + "%" + nic.Name
		default:
			nic.IPv6Address = cmp.Or(nic.IPv6Address, ip.String())
		}
	}
	nic.IPv6Address = cmp.Or(nic.IPv6Address, linkLocal)
	return nic
}
