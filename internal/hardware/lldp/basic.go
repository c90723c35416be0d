package lldp

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"unicode/utf8"
)

// A reader stores one TLV's value. It stores nothing if it fails.
type reader func(n Neighbour, value []byte) error

// A format turns bytes into the text that operators know.
type format func(value []byte) (string, error)

var errLength = errors.New("it has the wrong length")

// basicReaders holds the TLVs of IEEE 802.1AB, by type.
var basicReaders = map[int]reader{
	1: field("switch_chassis_id", bySubtype(map[byte]format{
		1: text,
		2: text,
		3: text,
		4: mac,
		5: address,
		6: text,
		7: text,
	})),
	2: field("switch_port_id", bySubtype(map[byte]format{
		1: text,
		2: text,
		3: mac,
		4: address,
		5: text,
		6: hexText,
		7: text,
	})),
	4:   field("switch_port_description", text),
	5:   field("switch_system_name", text),
	6:   field("switch_system_description", text),
	7:   readCapabilities,
	8:   readManagementAddress,
	127: readOrganisational,
}

// address reads an IANA address family, then the address.
var address = bySubtype(map[byte]format{1: ip(net.IPv4len), 2: ip(net.IPv6len), 6: mac})

func field(key string, decode format) reader {
	return func(n Neighbour, value []byte) error {
		decoded, err := decode(value)
		if err != nil {
			return err
		}
		n.set(key, decoded)
		return nil
	}
}

// bySubtype returns a format for values whose first byte says how to read the rest.
func bySubtype(formats map[byte]format) format {
	return func(value []byte) (string, error) {
		if len(value) < 2 {
			return "", errLength
		}
		decode, known := formats[value[0]]
		if !known {
			return "", fmt.Errorf("its subtype %d is unknown", value[0])
		}
		return decode(value[1:])
	}
}

// text reads UTF-8, without the NULs with which some switches end their strings.
func text(value []byte) (string, error) {
	if !utf8.Valid(value) {
		return "", errors.New("it is not UTF-8 text")
	}
	return string(bytes.TrimRight(value, "\x00")), nil
}

func hexText(value []byte) (string, error) { return hex.EncodeToString(value), nil }

func mac(value []byte) (string, error) {
	if len(value) != 6 {
		return "", errLength
	}
	return net.HardwareAddr(value).String(), nil
}

func ip(length int) format {
	return func(value []byte) (string, error) {
		if len(value) != length {
			return "", errLength
		}
		addr, _ := netip.AddrFromSlice(value)
		return addr.String(), nil
	}
}

// lengthPrefixed returns the bytes that a leading length byte announces.
func lengthPrefixed(value []byte) ([]byte, error) {
	if len(value) == 0 || len(value) <= int(value[0]) {
		return nil, errLength
	}
	return value[1 : 1+int(value[0])], nil
}

func readManagementAddress(n Neighbour, value []byte) error {
	value, err := lengthPrefixed(value)
	if err != nil {
		return err
	}
	decoded, err := address(value)
	if err != nil {
		return err
	}
	n.add("switch_mgmt_addresses", decoded)
	return nil
}

func readCapabilities(n Neighbour, value []byte) error {
	if len(value) != 4 {
		return errLength
	}
	n.set("switch_capabilities_support", systemCapabilities(binary.BigEndian.Uint16(value)))
	n.set("switch_capabilities_enabled", systemCapabilities(binary.BigEndian.Uint16(value[2:])))
	return nil
}
