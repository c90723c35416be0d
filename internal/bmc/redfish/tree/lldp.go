package tree

import (
	"encoding/hex"
	"net"
	"net/netip"
	"slices"
	"strings"

	"muster/internal/hardware/inventory"
)

// lldpReceive is what a port has heard from its switch.
type lldpReceive struct {
	ChassisID, ChassisIDSubtype   text
	PortID, PortIDSubtype         text
	SystemName, SystemDescription text
	ManagementAddressIPv4         text
}

// The types of TLV, from IEEE 802.1AB.
const (
	tlvChassisID         = 1
	tlvPortID            = 2
	tlvSystemName        = 5
	tlvSystemDescription = 6
	tlvManagementAddress = 8
)

// The numbers of Redfish's subtypes, which differ between the two IDs.
var (
	chassisSubtypes = map[text]byte{"ChassisComp": 1, "IfAlias": 2, "PortComp": 3, "MacAddr": 4, "NetworkAddr": 5, "IfName": 6, "LocalAssign": 7}
	portSubtypes    = map[text]byte{"IfAlias": 1, "PortComp": 2, "MacAddr": 3, "NetworkAddr": 4, "IfName": 5, "AgentId": 6, "LocalAssign": 7}
)

// tlvs writes the neighbour as the frame that a ramdisk would have heard, so that the same hooks read both.
// It returns nil unless the switch and its port are both told.
func (r lldpReceive) tlvs() []inventory.TLV {
	chassisID := encodeID(r.ChassisID, r.ChassisIDSubtype, chassisSubtypes)
	portID := encodeID(r.PortID, r.PortIDSubtype, portSubtypes)
	if chassisID == nil || portID == nil {
		return nil
	}
	var tlvs []inventory.TLV
	add := func(kind int, value []byte) {
		if len(value) > 0 {
			tlvs = append(tlvs, inventory.TLV{Type: kind, Value: hex.EncodeToString(value)})
		}
	}
	add(tlvChassisID, chassisID)
	add(tlvPortID, portID)
	add(tlvSystemName, []byte(known(r.SystemName)))
	add(tlvSystemDescription, []byte(known(r.SystemDescription)))
	if ip, err := netip.ParseAddr(known(r.ManagementAddressIPv4)); err == nil && ip.Is4() {
		address := encodeIP(ip)
		unknownInterface := []byte{1, 0, 0, 0, 0, 0}
		add(tlvManagementAddress, slices.Concat([]byte{byte(len(address))}, address, unknownInterface))
	}
	return tlvs
}

// encodeID returns an ID's subtype and bytes, or nil. Where the subtype is not told, the ID's form decides.
func encodeID(id, subtype text, subtypes map[text]byte) []byte {
	value := string(id)
	// A port may well be named 0/0, which would pass for a placeholder.
	if subtype == "NotTransmitted" || known(id) == "" && (subtype == "" || value == "") {
		return nil
	}
	with := func(subtype text, data []byte) []byte { return append([]byte{subtypes[subtype]}, data...) }
	mac, _ := net.ParseMAC(value)
	ip, _ := netip.ParseAddr(value)
	octets := colonHex(value)
	switch {
	case len(mac) == 6 && (subtype == "MacAddr" || subtype == ""):
		if validMAC(id) == "" {
			return nil
		}
		return with("MacAddr", mac)
	case subtype == "NetworkAddr" && ip.IsValid():
		return with(subtype, encodeIP(ip))
	case subtypes[subtype] == 0, subtype == "MacAddr":
		return with("LocalAssign", []byte(value))
	case octets != nil && (subtype == "NetworkAddr" || subtype == "AgentId" || isASCIIText(octets)):
		return with(subtype, octets) // The first versions of the standard wrote even names in hex.
	case subtype == "NetworkAddr":
		return with("LocalAssign", []byte(value))
	}
	return with(subtype, []byte(value))
}

// encodeIP puts IANA's number of the address family before the address.
func encodeIP(ip netip.Addr) []byte {
	if ip.Is4() {
		return append([]byte{1}, ip.AsSlice()...)
	}
	return append([]byte{2}, ip.AsSlice()...)
}

// colonHex decodes three or more bytes in the form 45:74:68, and returns nil for anything else.
func colonHex(value string) []byte {
	octets, err := hex.DecodeString(strings.ReplaceAll(value, ":", ""))
	if err != nil || len(octets) < 3 || strings.Count(value, ":") != len(octets)-1 {
		return nil
	}
	return octets
}

func isASCIIText(data []byte) bool {
	return !slices.ContainsFunc(data, func(b byte) bool { return b < ' ' || b > '~' })
}
