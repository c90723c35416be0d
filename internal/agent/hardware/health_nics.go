//go:build linux

package hardware

import (
	"strings"

	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
)

func (t tree) nicProbes(found inventory.Inventory) []probe {
	var probes []probe
	for _, nic := range (&inventory.Report{Inventory: found}).NICs() {
		link := t.at("sys/class/net").at(nic.Name)
		if !nic.HasCarrier && link.number("carrier_up_count") == 0 {
			continue
		}
		read := func() (health.Readings, error) {
			reading := health.NIC{Name: nic.Name, CRCErrors: link.count("statistics/rx_crc_errors"), CarrierChanges: link.count("carrier_changes")}
			reading.SpeedMbps, reading.Duplex = linkMode(link)
			return health.Readings{NICs: []health.NIC{reading}}, nil
		}
		probes = append(probes, probe{check: health.CheckNICs, part: nic.Name, read: read})
	}
	if probes == nil {
		return []probe{unmeasurable(health.CheckNICs, "", "no NIC has a link")}
	}
	return probes
}

// linkMode returns what a NIC has agreed on with its switch, as far as that is known. It calls into the driver.
func linkMode(link tree) (speedMbps int, duplex string) {
	if link.number("carrier") != 1 {
		return 0, "" // Some drivers show their defaults then.
	}
	speedMbps = int(max(link.number("speed"), 0))
	duplex = link.text("duplex")
	// The generic USB drivers cannot tell, and some then say half.
	driver := link.follow("device/driver").name()
	cannotTell := strings.HasPrefix(driver, "cdc_") || driver == "rndis_host"
	if cannotTell || duplex != "full" && duplex != "half" {
		duplex = ""
	}
	return speedMbps, duplex
}
