package tree

import (
	"fmt"

	"muster/internal/hardware/inventory"
)

// maxDellPXEDevices is how many NICs Dell's BIOS can list for booting.
const maxDellPXEDevices = 16

func (s computerSystem) isDell() bool { return s.Manufacturer.contains("dell") }

// readDellPXENIC returns the name of the first NIC that the BIOS boots from. The standard has no place for it.
func (w *walk) readDellPXENIC(system computerSystem) string {
	if !system.isDell() || system.bootMode() == "bios" { // These settings are UEFI's.
		return ""
	}
	type bios struct {
		resource
		Attributes map[string]text
	}
	settings, _ := follow[bios](w, system.Bios, partsOf(listBoot))
	for i := 1; i <= maxDellPXEDevices; i++ {
		if settings.Attributes[fmt.Sprintf("PxeDev%dEnDis", i)] == "Enabled" {
			return string(settings.Attributes[fmt.Sprintf("PxeDev%dInterface", i)])
		}
	}
	return ""
}

type dellSwitchConnection struct {
	resource
	FQDD                                       text // the NIC's name
	SwitchConnectionID, SwitchPortConnectionID text
	StaleData                                  text
}

// readDellNeighbours returns the switch port of each NIC that has one, by the NIC's name.
func (w *walk) readDellNeighbours(system computerSystem, m manager) map[string][]inventory.TLV {
	connections := m.Links.Oem.Dell.DellSwitchConnectionCollection
	if !connections.told() && system.isDell() {
		connections.collection.target = system.path + "/NetworkPorts/Oem/Dell/DellSwitchConnections"
	}
	neighbours := map[string][]inventory.TLV{}
	for _, c := range members[dellSwitchConnection](w, connections, partsOf(listNeighbours).expanded(0)) {
		if c.StaleData != "Stale" {
			neighbours[string(c.FQDD)] = lldpReceive{ChassisID: c.SwitchConnectionID, PortID: c.SwitchPortConnectionID}.tlvs()
		}
	}
	return neighbours
}
