package hooks

import (
	"errors"
	"slices"

	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

// maxPorts is where hooks stop adding ports to a node. Anyone can send a report.
const maxPorts = 256

// ports adds, updates and deletes the node's ports.
var ports = hook{name: "ports", needs: []string{"validate-interfaces"}, configure: newPorts}

func newPorts(settings config.Processing) (step, error) {
	if settings.AddPorts == "disabled" && settings.KeepPorts == "added" {
		return nil, errors.New("settings inspection.add_ports=disabled and inspection.keep_ports=added contradict each other; change one")
	}
	return func(r *run) error {
		deletePorts(r)
		updatePXEFlags(r)
		addPorts(r)
		setClientIDs(r)
		markAdded(r)
		return nil
	}, nil
}

func deletePorts(r *run) {
	kept := slices.DeleteFunc(r.ports[r.fixedPorts:], func(port node.Port) bool {
		switch r.settings.KeepPorts {
		case "present":
			return r.nics[port.Address] == nil
		case "added":
			return !slices.Contains(r.selected, port.Address)
		}
		return false
	})
	r.ports = r.ports[:r.fixedPorts+len(kept)]
}

// updatePXEFlags does nothing if the boot NIC is unknown, as with virtual media:
// turning PXE off on every port would keep the node from booting again.
func updatePXEFlags(r *run) {
	pxeMAC := r.report.PXEMAC()
	if pxeMAC != "" && r.nics[pxeMAC] == nil {
		r.warnings.Addf("the machine booted from %s, which is none of its interfaces", pxeMAC)
	}
	if !r.settings.UpdatePXEEnabled || !r.settings.OverwriteExisting || r.nics[pxeMAC] == nil {
		return
	}
	for port := range r.changeablePorts() {
		port.PXEEnabled = port.Address == pxeMAC
	}
}

func addPorts(r *run) {
	if r.settings.AddPorts == "disabled" {
		return
	}
	for _, mac := range r.selected {
		if r.hasPort(mac) {
			continue
		}
		if len(r.ports) >= maxPorts {
			r.warnings.Addf("some interfaces got no port: hooks add none beyond %d", maxPorts)
			return
		}
		r.ports = append(r.ports, node.Port{NodeUUID: r.node.UUID, Address: mac, PXEEnabled: mac == r.report.PXEMAC()}.Clone())
	}
}

// setClientIDs records what DHCP knows an InfiniBand port by.
func setClientIDs(r *run) {
	for port := range r.changeablePorts() {
		for _, nic := range r.nics[port.Address] {
			if id := plain(nic.ClientID); id != "" {
				port.Extra["client-id"] = id
				break
			}
		}
	}
}

func markAdded(r *run) {
	valid, _ := r.data["valid_interfaces"].(jsondoc.Object)
	for _, value := range valid {
		entry := value.(jsondoc.Object)
		entry["is_added"] = r.hasPort(entry["mac_address"].(string))
	}
}
