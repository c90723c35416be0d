package lldp

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"

	"muster/internal/platform/jsondoc"
)

// organisationalReaders holds the TLVs of IEEE 802.1 and 802.3, by their first four bytes:
// the organisation's identifier (OUI) and a subtype.
var organisationalReaders = map[uint32]reader{
	0x0080c2_01: numberField("switch_port_untagged_vlan_id"),
	0x0080c2_02: readProtocolVLAN,
	0x0080c2_03: readVLANName,
	0x0080c2_04: readProtocolIdentity,
	0x0080c2_06: numberField("switch_port_management_vlan_id"),
	0x0080c2_07: readLinkAggregation,
	0x00120f_01: readPhysicalLayer,
	0x00120f_03: readLinkAggregation,
	0x00120f_04: numberField("switch_port_mtu"),
}

func readOrganisational(n Neighbour, value []byte) error {
	if len(value) < 4 {
		return errLength
	}
	if read, known := organisationalReaders[binary.BigEndian.Uint32(value)]; known {
		return read(n, value[4:])
	}
	return nil
}

func uint16At(value []byte) json.Number { return jsondoc.Int(int(binary.BigEndian.Uint16(value))) }

func numberField(key string) reader {
	return func(n Neighbour, value []byte) error {
		if len(value) < 2 {
			return errLength
		}
		n.set(key, uint16At(value))
		return nil
	}
}

func readProtocolVLAN(n Neighbour, value []byte) error {
	if len(value) != 3 {
		return errLength
	}
	n.set("switch_port_protocol_vlan_support", value[0]&0x02 != 0)
	n.set("switch_port_protocol_vlan_enabled", value[0]&0x04 != 0)
	n.add("switch_port_protocol_vlan_ids", uint16At(value[1:]))
	return nil
}

func readVLANName(n Neighbour, value []byte) error {
	if len(value) < 2 {
		return errLength
	}
	raw, err := lengthPrefixed(value[2:])
	if err != nil {
		return err
	}
	name, err := text(raw)
	if err != nil {
		return err
	}
	n.add("switch_port_vlans", jsondoc.Object{"id": uint16At(value), "name": name})
	return nil
}

func readProtocolIdentity(n Neighbour, value []byte) error {
	identity, err := lengthPrefixed(value)
	if err != nil {
		return err
	}
	n.add("switch_protocol_identities", hex.EncodeToString(identity))
	return nil
}

func readLinkAggregation(n Neighbour, value []byte) error {
	if len(value) != 5 {
		return errLength
	}
	n.set("switch_port_link_aggregation_support", value[0]&0x01 != 0)
	n.set("switch_port_link_aggregation_enabled", value[0]&0x02 != 0)
	n.set("switch_port_link_aggregation_id", jsondoc.Int(int64(binary.BigEndian.Uint32(value[1:]))))
	return nil
}

func readPhysicalLayer(n Neighbour, value []byte) error {
	if len(value) != 5 {
		return errLength
	}
	mau := int(binary.BigEndian.Uint16(value[3:]))
	if mau >= len(mauTypes) {
		return nil // newer than our table, like any other unknown TLV
	}
	n.set("switch_port_autonegotiation_support", value[0]&0x01 != 0)
	n.set("switch_port_autonegotiation_enabled", value[0]&0x02 != 0)
	n.set("switch_port_physical_capabilities", physicalCapabilities(binary.BigEndian.Uint16(value[1:])))
	n.set("switch_port_mau_type", mauTypes[mau])
	return nil
}
