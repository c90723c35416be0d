package hooks

import (
	"errors"
	"slices"

	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

// maxPorts limits the ports that hooks give a node, since anyone can send a report.
const maxPorts = 256

// ports adds, updates and deletes the node's ports.
var ports = hook{name: "ports", needs: []string{"validate-interfaces"}, configure: newPorts}

func newPorts(settings config.Processing) (step, error) {
	if settings.AddPorts == "disabled" && settings.KeepPorts == "added" {
		return nil, errors.New("settings inspection.add_ports=disabled and inspection.keep_ports=added contradict each other; change one")
	}
	return func(s *state) error {
		// A BMC may show only some of the NICs, and has seen none of them boot.
		if !s.fromBMC {
			deletePorts(s)
			updatePXEFlags(s)
		}
		addPorts(s)
		setClientIDs(s)
		markAdded(s)
		return nil
	}, nil
}

func deletePorts(s *state) {
	kept := slices.DeleteFunc(s.ports[s.fixedPorts:], func(port node.Port) bool {
		switch s.settings.KeepPorts {
		case "present":
			return s.nics[port.Address] == nil
		case "added":
			return !slices.Contains(s.selected, port.Address)
		}
		return false
	})
	s.ports = s.ports[:s.fixedPorts+len(kept)]
}

// updatePXEFlags does nothing if the boot NIC is unknown, as with virtual media:
// turning PXE off on every port would keep the node from booting again.
func updatePXEFlags(s *state) {
	pxeMAC := s.report.PXEMAC()
	if pxeMAC != "" && s.nics[pxeMAC] == nil {
		s.warnings.Addf("the machine booted from %s, which is none of its interfaces", pxeMAC)
	}
	if !s.settings.UpdatePXEEnabled || !s.settings.OverwriteExisting || s.nics[pxeMAC] == nil {
		return
	}
	for port := range s.changeablePorts() {
		port.PXEEnabled = port.Address == pxeMAC
	}
}

func addPorts(s *state) {
	if s.settings.AddPorts == "disabled" || s.readOnly {
		return
	}
	pxeMAC := s.pxeMAC()
	for _, mac := range s.selected {
		if s.hasPort(mac) {
			continue
		}
		if len(s.ports) >= maxPorts {
			s.warnings.Addf("some interfaces got no port: hooks add none beyond %d", maxPorts)
			return
		}
		port := node.Port{NodeUUID: s.node.UUID, Address: mac, PXEEnabled: s.mayBoot(mac, pxeMAC)}
		s.ports = append(s.ports, port.Clone()) // a clone has empty maps in place of nil ones
	}
}

// setClientIDs records the client ID by which DHCP identifies an InfiniBand port.
func setClientIDs(s *state) {
	for port := range s.changeablePorts() {
		for _, nic := range s.nics[port.Address] {
			if id := printable(nic.ClientID); id != "" {
				port.Extra["client-id"] = id
				break
			}
		}
	}
}

// markAdded notes in plugin_data which of the valid interfaces have a port.
func markAdded(s *state) {
	valid, _ := s.pluginData["valid_interfaces"].(jsondoc.Object)
	for _, value := range valid {
		entry := value.(jsondoc.Object)
		entry["is_added"] = s.hasPort(entry["mac_address"].(string))
	}
}
