package sim

import (
	"cmp"
	"fmt"

	"muster/internal/platform/jsondoc"
)

const bmcVersion = "1.12.0"

func (s *Server) managerPath() string { return managersPath + "/" + s.name }

// managerTree is the BMC itself. The caller holds s.mu.
func (s *Server) managerTree() tree {
	h := s.hardware
	at := s.managerPath()
	t := tree{}
	port := t.add(at+"/EthernetInterfaces/1", "EthernetInterface.v1_6_0", jsondoc.Object{
		"MACAddress":    cmp.Or(h.BMCMAC, fmt.Sprintf("52:54:5e:%02x:%02x:ff", s.number>>8, s.number&0xff)),
		"LinkStatus":    "LinkUp",
		"IPv4Addresses": []any{jsondoc.Object{"Address": h.BMCAddress}},
	})
	managed := []any{link(s.path())}
	if s.quirks.Media.Shared {
		managed = nil
		for _, server := range s.fleet.servers {
			managed = append(managed, link(server.path()))
		}
	}
	t.add(at, "Manager.v1_10_0", jsondoc.Object{
		"ManagerType":        "BMC",
		"Model":              "Simulated BMC",
		"FirmwareVersion":    cmp.Or(s.quirks.Media.Firmware, bmcVersion),
		"Status":             h.status("BMC"),
		"EthernetInterfaces": t.collect(at+"/EthernetInterfaces", "EthernetInterface", []any{port}),
		"Links":              jsondoc.Object{"ManagerForServers": managed, "ManagerForChassis": []any{link(s.chassisPath())}},
	})
	s.addMedia(t)
	return t
}

// firmwareTree lists the firmware. Its paths name no server, so only a server's own BMC has it. The caller holds s.mu.
func (s *Server) firmwareTree() tree {
	const at = updatePath + "/FirmwareInventory"
	t := tree{}
	var members []any
	add := func(id, version string) {
		members = append(members, t.add(at+"/"+id, "SoftwareInventory.v1_3_0", jsondoc.Object{"Version": version}))
	}
	add("BIOS", s.hardware.SystemVendor.Firmware.Version)
	add("BMC", bmcVersion)
	add("BMC-Backup", "1.10.3")
	for _, id := range powerSupplies {
		add(id, "2.03")
	}
	t.add(updatePath, "UpdateService.v1_8_0", jsondoc.Object{"FirmwareInventory": t.collect(at, "SoftwareInventory", members)})
	return t
}
