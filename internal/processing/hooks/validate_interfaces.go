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

func selectInterfaces(r *run) error {
	pxeMAC := r.report.PXEMAC()
	entries := entriesOf(r, "interfaces")
	all, valid, selected := jsondoc.Object{}, jsondoc.Object{}, map[string]bool{}
	var usable []inventory.Interface
	for i, nic := range r.inventory.Interfaces {
		if !isUsable(r, nic, all) {
			continue
		}
		usable = append(usable, nic)
		entry := describeInterface(entries[i].(jsondoc.Object), nic, pxeMAC)
		all[nic.Name] = entry
		if wantsPort(nic, r.settings.AddPorts, pxeMAC) {
			valid[nic.Name], selected[nic.MAC()] = jsondoc.CloneObject(entry), true
		}
	}
	if len(all) == 0 {
		return errors.New("the report has no network interface with a name and a valid MAC")
	}
	if len(valid) == 0 {
		return fmt.Errorf("none of the report's network interfaces is selected by inspection.add_ports=%s", r.settings.AddPorts)
	}

	r.nics = inventory.ByMAC(usable)
	macs := []any{}
	for _, mac := range slices.Sorted(maps.Keys(selected)) {
		macs = append(macs, mac)
		if mac == pxeMAC {
			r.selected = slices.Insert(r.selected, 0, mac)
		} else {
			r.selected = append(r.selected, mac)
		}
	}
	r.data["all_interfaces"], r.data["valid_interfaces"], r.data["macs"] = all, valid, macs
	return nil
}

func isUsable(r *run, nic inventory.Interface, earlier jsondoc.Object) bool {
	switch {
	case nic.MAC() == "" && nic.IsLoopback():
	case strings.TrimSpace(nic.Name) == "":
		r.warnings.Addf("the interface with MAC %q was skipped: it has no name", plain(nic.MACAddress))
	case nic.MACAddress == "":
		r.warnings.Addf("interface %s was skipped: it has no MAC", plain(nic.Name))
	case nic.MAC() == "":
		r.warnings.Addf("interface %s was skipped: %q is not a usable MAC", plain(nic.Name), plain(nic.MACAddress))
	case earlier[nic.Name] != nil:
		r.warnings.Addf("a second interface named %s was skipped", plain(nic.Name))
	default:
		return true
	}
	return false
}

func describeInterface(entry jsondoc.Object, nic inventory.Interface, pxeMAC string) jsondoc.Object {
	entry["mac_address"], entry["pxe_enabled"] = nic.MAC(), nic.MAC() == pxeMAC
	if address, _, zoned := strings.Cut(nic.IPv6Address, "%"); zoned {
		entry["ipv6_address"] = address
	}
	return entry
}

func wantsPort(nic inventory.Interface, addPorts, pxeMAC string) bool {
	switch {
	case nic.IsLoopback():
		return false
	case addPorts == "active":
		return len(nic.IPs()) > 0
	case addPorts == "pxe" && pxeMAC != "":
		return nic.MAC() == pxeMAC
	}
	return true
}
