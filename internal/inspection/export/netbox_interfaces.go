package export

import (
	"cmp"

	"muster/internal/hardware/acceptance"
)

// port is a NIC or the BMC's port, with a name that no other of its device has.
type port struct {
	acceptance.NIC
	name  string
	isBMC bool
}

func (w *writer) portsOf(s server) (ports []port) {
	taken := names{}
	bmcMAC := s.hardware.BMCMAC
	for _, n := range itemsOf(w, s, "NICs", s.hardware.NICs) {
		ports = append(ports, port{NIC: n, name: taken.take(cmp.Or(n.Name, n.MAC, "nic"), maxName)})
	}
	if bmcMAC != "" {
		ports = append(ports, port{NIC: acceptance.NIC{MAC: bmcMAC}, name: taken.take("bmc", maxName), isBMC: true})
	}
	return ports
}

// usualTypes has NetBox's type for the connector that servers most often have at a speed. No report tells the connector.
var usualTypes = map[string]map[int]string{
	"": {
		100: "100base-tx", 1000: "1000base-t", 2500: "2.5gbase-t", 5000: "5gbase-t", 10_000: "10gbase-x-sfpp", 25_000: "25gbase-x-sfp28",
		40_000: "40gbase-x-qsfpp", 50_000: "50gbase-x-sfp56", 100_000: "100gbase-x-qsfp28", 200_000: "200gbase-x-qsfp56", 400_000: "400gbase-x-qsfp112",
	},
	"infiniband": {40_000: "infiniband-qdr", 56_000: "infiniband-fdr", 100_000: "infiniband-edr", 200_000: "infiniband-hdr", 400_000: "infiniband-ndr"},
}

type interfaceRow struct {
	Device     string `json:"device"`
	Name       string `json:"name"`
	Type       string `json:"type"`
	SpeedKbps  int    `json:"speed,omitempty"`
	Label      string `json:"label,omitempty"`
	Management bool   `json:"mgmt_only,omitempty"`
}

func (w *writer) interfaces(s server) (rows []interfaceRow) {
	const maxSpeedMbps = 2_000_000 // NetBox keeps kbit/s in 31 bits.
	for _, p := range w.portsOf(s) {
		row := interfaceRow{Device: s.Label(), Name: p.name, Type: "other", Label: cut(p.Slot, maxName), Management: p.isBMC}
		if !p.isBMC {
			row.Type = cmp.Or(w.netBox.InterfaceType, usualTypes[p.Medium][p.SpeedMbps], row.Type)
		}
		if speed := linkSpeed(p.NIC); speed <= maxSpeedMbps {
			row.SpeedKbps = speed * 1000
		}
		rows = append(rows, row)
	}
	return rows
}

type macAddressRow struct {
	MAC       string `json:"mac_address"`
	Device    string `json:"device"`
	Interface string `json:"interface"`
	IsPrimary bool   `json:"is_primary"`
}

func (w *writer) macAddresses(s server) (rows []macAddressRow) {
	for _, p := range w.portsOf(s) {
		if p.MAC != "" {
			rows = append(rows, macAddressRow{MAC: p.MAC, Device: s.Label(), Interface: p.name, IsPrimary: true})
		}
	}
	return rows
}
