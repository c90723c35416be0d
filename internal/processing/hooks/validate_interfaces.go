package hooks

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/jsondoc"
)

// validateInterfaces finds the usable NICs, and selects those that should have a port.
var validateInterfaces = hook{name: "validate-interfaces", preprocess: true, step: selectInterfaces}

func selectInterfaces(s *state) error {
	pxeMAC := s.pxeMAC()
	entries := entriesOf(s, "interfaces")
	internal := s.report.InternalLinks()
	all := jsondoc.Object{}
	valid := jsondoc.Object{}
	selected := map[string]bool{}
	var usable []inventory.Interface
	for i, nic := range s.inventory.Interfaces {
		if !isUsable(s, nic, all) {
			continue
		}
		usable = append(usable, nic)
		entry := describeInterface(entries[i].(jsondoc.Object), nic, s.mayBoot(nic.MAC(), pxeMAC))
		all[nic.Name] = entry
		if !internal[nic.MAC()] && wantsPort(s, nic, pxeMAC) {
			valid[nic.Name] = jsondoc.CloneObject(entry)
			selected[nic.MAC()] = true
		}
	}
	switch {
	case len(valid) == 0 && s.fromBMC:
		s.warnings.Addf("no port was added: the BMC shows no network interface with a valid MAC")
	case len(all) == 0:
		return errors.New("the report has no network interface with a name and a valid MAC")
	case len(valid) == 0:
		return fmt.Errorf("none of the report's network interfaces is selected by inspection.add_ports=%s", s.settings.AddPorts)
	}

	s.nics = inventory.ByMAC(usable)
	macs := []any{}
	for _, mac := range slices.Sorted(maps.Keys(selected)) {
		macs = append(macs, mac)
		if mac == pxeMAC {
			s.selected = slices.Insert(s.selected, 0, mac)
		} else {
			s.selected = append(s.selected, mac)
		}
	}
	s.pluginData["all_interfaces"] = all
	s.pluginData["valid_interfaces"] = valid
	s.pluginData["macs"] = macs
	return nil
}

// isUsable warns about an interface that must be skipped. Earlier holds the usable ones so far, by name.
func isUsable(s *state, nic inventory.Interface, earlier jsondoc.Object) bool {
	switch {
	case nic.MAC() == "" && nic.IsLoopback(): // expected, so no warning
	case strings.TrimSpace(nic.Name) == "":
		s.warnings.Addf("the interface with MAC %q was skipped: it has no name", printable(nic.MACAddress))
	case nic.MACAddress == "":
		s.warnings.Addf("interface %s was skipped: it has no MAC", printable(nic.Name))
	case nic.MAC() == "":
		s.warnings.Addf("interface %s was skipped: %q is not a usable MAC", printable(nic.Name), printable(nic.MACAddress))
	case earlier[nic.Name] != nil:
		s.warnings.Addf("a second interface named %s was skipped", printable(nic.Name))
	default:
		return true
	}
	return false
}

func describeInterface(entry jsondoc.Object, nic inventory.Interface, mayBoot bool) jsondoc.Object {
	entry["mac_address"] = nic.MAC()
	entry["pxe_enabled"] = mayBoot
	if address, _, zoned := strings.Cut(nic.IPv6Address, "%"); zoned {
		entry["ipv6_address"] = address
	}
	return entry
}

// wantsPort reports whether inspection.add_ports selects the interface.
func wantsPort(s *state, nic inventory.Interface, pxeMAC string) bool {
	addPorts := s.settings.AddPorts
	switch {
	case nic.IsLoopback():
		return false
	case addPorts == "active" && !s.fromBMC: // A BMC does not know which NICs get an address.
		return len(nic.IPs()) > 0
	case addPorts == "pxe" && pxeMAC != "":
		return nic.MAC() == pxeMAC
	}
	return true
}
