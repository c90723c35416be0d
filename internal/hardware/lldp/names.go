package lldp

import (
	"maps"
	"slices"
)

// The spellings here are Ironic's, since operators' rules compare against them.

const (
	telephone   = "Telephone"
	stationOnly = "Station only"
)

// systemCapabilityNames starts at bit 1.
var systemCapabilityNames = []string{
	"Repeater", "Bridge", "WLAN", "Router", telephone, "DOCSIS cable device", stationOnly, "C-Vlan", "S-Vlan", "TPMR",
}

func systemCapabilities(mask uint16) []any {
	names := []any{}
	for i, name := range systemCapabilityNames {
		if mask&(2<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

var physicalCapabilityBits = map[string]uint16{
	"10BASE-T hdx":           0x4000,
	"10BASE-T fdx":           0x2000,
	"10BASE-T4":              0x1000,
	"100BASE-TX hdx":         0x0800,
	"100BASE-TX fdx":         0x0400,
	"100BASE-T2 hdx":         0x0200,
	"100BASE-T2 fdx":         0x0100,
	"PAUSE fdx":              0x0080,
	"Asym PAUSE fdx":         0x0040,
	"Sym PAUSE fdx":          0x0020,
	"Asym and Sym PAUSE fdx": 0x0010,
	"1000BASE-X hdx":         0x0008,
	"1000BASE-X fdx":         0x0004,
	"1000BASE-T hdx":         0x0002,
	"1000BASE-T fdx":         0x0001,
}

var physicalCapabilityNames = slices.Sorted(maps.Keys(physicalCapabilityBits))

func physicalCapabilities(mask uint16) []any {
	names := []any{}
	for _, name := range physicalCapabilityNames {
		if mask&physicalCapabilityBits[name] != 0 {
			names = append(names, name)
		}
	}
	return names
}

// mauTypes is indexed by the medium attachment unit's number in RFC 4836.
var mauTypes = []string{
	0: "Unknown", "AUI", "10BASE-5", "FOIRL", "10BASE-2",
	5: "10BASE-T duplex mode unknown", "10BASE-FP", "10BASE-FB", "10BASE-FL duplex mode unknown", "10BROAD36",
	10: "10BASE-T half duplex", "10BASE-T full duplex", "10BASE-FL half duplex", "10BASE-FL full duplex", "100 BASE-T4",
	15: "100BASE-TX half duplex", "100BASE-TX full duplex", "100BASE-FX half duplex", "100BASE-FX full duplex",
	19: "100BASE-T2 half duplex", "100BASE-T2 full duplex", "1000BASE-X half duplex", "1000BASE-X full duplex",
	23: "1000BASE-LX half duplex", "1000BASE-LX full duplex", "1000BASE-SX half duplex", "1000BASE-SX full duplex",
	27: "1000BASE-CX half duplex", "1000BASE-CX full duplex", "1000BASE-T half duplex", "1000BASE-T full duplex",
	31: "10GBASE-X", "10GBASE-LX4", "10GBASE-R", "10GBASE-ER", "10GBASE-LR", "10GBASE-SR",
	37: "10GBASE-W", "10GBASE-EW", "10GBASE-LW", "10GBASE-SW", "10GBASE-CX4",
	42: "2BASE-TL", "10PASS-TS", "100BASE-BX10D", "100BASE-BX10U", "100BASE-LX10",
	47: "1000BASE-BX10D", "1000BASE-BX10U", "1000BASE-LX10",
	50: "1000BASE-PX10D", "1000BASE-PX10U", "1000BASE-PX20D", "1000BASE-PX20U",
}
