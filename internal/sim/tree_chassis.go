package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/hardware/inventory"
	"muster/internal/hardware/lldp"
	"muster/internal/platform/jsondoc"
)

func (s *Server) chassisPath() string { return chassisPath + "/" + s.name }

// chassisTree is the chassis with its cards, power supplies and fans. The caller holds s.mu.
func (s *Server) chassisTree() tree {
	h := s.hardware
	at := s.chassisPath()
	t := tree{}
	t.add(at, "Chassis.v1_14_0", jsondoc.Object{
		"LocationIndicatorActive": s.locatorOn,

		"ChassisType":     "RackMount",
		"Manufacturer":    h.SystemVendor.Manufacturer,
		"Model":           h.SystemVendor.ProductName,
		"SerialNumber":    h.SystemVendor.SerialNumber,
		"Status":          h.status("Chassis"),
		"PCIeDevices":     t.addCards(at+"/PCIeDevices", s.path(), h),
		"NetworkAdapters": t.addAdapters(at+"/NetworkAdapters", h),
		"Power":           t.addPower(at+"/Power", h),
		"Thermal":         t.addThermal(at+"/Thermal", h),
		"Links":           jsondoc.Object{"ComputerSystems": []any{link(s.path())}, "ManagedBy": []any{link(s.managerPath())}},
	})
	return t
}

// cardID names the card that has a function, by its PCI address.
func cardID(function inventory.PCIDevice) string {
	card, _, _ := strings.Cut(cmp.Or(function.Bus, function.Model()), ".")
	return strings.ReplaceAll(card, ":", "-")
}

func (t tree) addCards(at, systemPath string, h Hardware) jsondoc.Object {
	functionsOf := map[string][]any{}
	for _, device := range h.PCIDevices {
		function := jsondoc.Object{
			"FunctionType": "Physical",
			"VendorId":     "0x" + device.VendorID,
			"DeviceId":     "0x" + device.ProductID,
			"ClassCode":    "0x" + device.Class,
			"RevisionId":   "0x" + device.Revision,
		}
		parts := strings.FieldsFunc(device.Bus, func(r rune) bool { return r == ':' || r == '.' })
		for i, property := range []string{"SegmentNumber", "BusNumber", "DeviceNumber", "FunctionNumber"} {
			if i < len(parts) {
				function[property] = "0x" + parts[i]
			}
		}
		if i := slices.IndexFunc(h.Interfaces, func(nic inventory.Interface) bool { return nic.PCIAddress == device.Bus }); i >= 0 {
			function["Links"] = jsondoc.Object{"EthernetInterfaces": []any{link(systemPath + "/EthernetInterfaces/" + h.Interfaces[i].Name)}}
		}
		card := at + "/" + cardID(device)
		functionPath := fmt.Sprint(card, "/PCIeFunctions/", len(functionsOf[card]))
		functionsOf[card] = append(functionsOf[card], t.add(functionPath, "PCIeFunction.v1_6_0", function))
	}
	var members []any
	for _, card := range slices.Sorted(maps.Keys(functionsOf)) {
		members = append(members, t.add(card, "PCIeDevice.v1_5_0", jsondoc.Object{
			"Name":          "Simulated card",
			"PCIeFunctions": t.collect(card+"/PCIeFunctions", "PCIeFunction", functionsOf[card]),
		}))
	}
	return t.collect(at, "PCIeDevice", members)
}

// addAdapters shows the NICs as the ports of their cards, each with what it hears from its switch.
func (t tree) addAdapters(at string, h Hardware) jsondoc.Object {
	portsOf := map[string][]any{}
	for _, nic := range h.Interfaces {
		adapter := at + "/NIC-" + cardID(inventory.PCIDevice{Bus: cmp.Or(nic.PCIAddress, nic.Name)})
		portsOf[adapter] = append(portsOf[adapter], t.add(adapter+"/Ports/"+nic.Name, "Port.v1_8_0", jsondoc.Object{
			"LinkNetworkTechnology": "Ethernet",
			"LinkStatus":            linkStatus(nic),
			"Ethernet":              jsondoc.Object{"AssociatedMACAddresses": []any{nic.MACAddress}, "LLDPReceive": lldpReceive(nic)},
		}))
	}
	var members []any
	for _, adapter := range slices.Sorted(maps.Keys(portsOf)) {
		members = append(members, t.add(adapter, "NetworkAdapter.v1_5_0", jsondoc.Object{
			"Manufacturer": vendor,
			"Ports":        t.collect(adapter+"/Ports", "Port", portsOf[adapter]),
		}))
	}
	return t.collect(at, "NetworkAdapter", members)
}

// lldpReceive has the subtypes of the frames that lldpFrame makes.
func lldpReceive(nic inventory.Interface) jsondoc.Object {
	neighbour, _ := lldp.Parse(nic.LLDP) // What cannot be read was not heard.
	if neighbour.ChassisID() == "" {
		return jsondoc.Object{}
	}
	return jsondoc.Object{
		"ChassisId":        neighbour.ChassisID(),
		"ChassisIdSubtype": "MacAddr",
		"PortId":           neighbour.PortID(),
		"PortIdSubtype":    "IfName",
		"SystemName":       neighbour.SystemName(),
	}
}

var powerSupplies = []string{"PSU1", "PSU2"}

func (t tree) addPower(at string, h Hardware) jsondoc.Object {
	var supplies []any
	for i, id := range powerSupplies {
		supplies = append(supplies, jsondoc.Object{
			"@odata.id":          fmt.Sprint(at, "#/PowerSupplies/", i),
			"MemberId":           fmt.Sprint(i),
			"Name":               id,
			"Manufacturer":       vendor,
			"Model":              "SIM PSU 1600",
			"SerialNumber":       h.SystemVendor.SerialNumber + id,
			"PowerCapacityWatts": 1600,
			"Status":             h.status(id),
		})
	}
	return t.add(at, "Power.v1_6_0", jsondoc.Object{"PowerSupplies": supplies})
}

func (t tree) addThermal(at string, h Hardware) jsondoc.Object {
	var fans []any
	for i, id := range []string{"Fan1", "Fan2", "Fan3", "Fan4"} {
		fans = append(fans, jsondoc.Object{"@odata.id": fmt.Sprint(at, "#/Fans/", i), "MemberId": fmt.Sprint(i), "Name": id, "Status": h.status(id)})
	}
	return t.add(at, "Thermal.v1_6_0", jsondoc.Object{"Fans": fans})
}
