package hooks

import (
	"iter"
	"slices"

	"muster/internal/config"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
)

// maxValueLength bounds any text that a report can put on a node or a port.
const maxValueLength = 255

// resultKeys are the keys of plugin_data that only hooks may write.
var resultKeys = []string{"auto_discovered", "all_interfaces", "valid_interfaces", "interfaces", "macs", "parsed_lldp", "local_gb"}

// state is what the hooks share while they process one report.
type state struct {
	// Hooks only read these.
	settings   config.Processing
	report     *inventory.Report
	inventory  inventory.Inventory
	previous   *inventory.Inventory
	neighbours inventory.Neighbours
	fromBMC    bool

	// Hooks may change these.
	node       node.Node
	ports      []node.Port
	pluginData jsondoc.Object
	warnings   inventory.Warnings

	// Set by validate-interfaces.
	nics     map[string][]inventory.Interface // by MAC, the physical NIC first
	selected []string                         // the MACs that should have a port, the PXE one first

	fixedPorts int  // ports[:fixedPorts] must not change, as the machine is in service
	readOnly   bool // only plugin_data may change, as the BMC of a machine in service was read
}

func newState(in Input, settings config.Processing) *state {
	s := &state{
		settings:   settings,
		report:     in.Report,
		inventory:  in.Report.Inventory,
		previous:   in.Previous,
		neighbours: in.Report.Neighbours(),
		fromBMC:    in.FromBMC,
		readOnly:   in.FromBMC && in.InService,
		node:       in.Node.Clone(),
		pluginData: secret.Mask(in.Report.Extras).(jsondoc.Object),
	}
	for _, port := range in.Ports {
		s.ports = append(s.ports, port.Clone())
	}
	if in.InService {
		s.fixedPorts = len(s.ports)
	}
	inventory.MaskRecords(s.pluginData["data"])
	for _, key := range resultKeys {
		delete(s.pluginData, key)
	}
	if in.AutoDiscovered {
		s.pluginData["auto_discovered"] = true
	}
	return s
}

// changeablePorts yields the ports that a hook may change.
func (s *state) changeablePorts() iter.Seq[*node.Port] {
	return func(yield func(*node.Port) bool) {
		for i := s.fixedPorts; i < len(s.ports); i++ {
			if !yield(&s.ports[i]) {
				return
			}
		}
	}
}

func (s *state) hasPort(mac string) bool {
	return slices.ContainsFunc(s.ports, func(p node.Port) bool { return p.Address == mac })
}

// pxeMAC returns the MAC that the machine boots from, or "" if that is unknown.
func (s *state) pxeMAC() string {
	mac := s.report.PXEMAC()
	if s.fromBMC && !slices.Contains(s.report.MACs(), mac) {
		return "" // The BMC names a NIC that it does not show.
	}
	return mac
}

// mayBoot reports whether a NIC's new port is PXE-enabled. A BMC rarely knows which NIC
// boots, and the PXE filter must open for the machine's first ramdisk.
func (s *state) mayBoot(mac, pxeMAC string) bool {
	return mac == pxeMAC || s.fromBMC && pxeMAC == ""
}

// setProperty sets a property that is empty, or any property if inspection.overwrite_existing is on.
func (s *state) setProperty(key string, value any) {
	old := s.node.Properties[key]
	isEmpty := old == nil || old == "" || old == jsondoc.Int(0)
	if isEmpty || s.settings.OverwriteExisting {
		s.node.Properties[key] = value
	}
}

// setAmount sets a numeric property, unless the report does not know the amount.
func (s *state) setAmount(key string, amount int64, source string) {
	if amount == 0 {
		s.warnings.Addf("%s was left as it is: the report has no %s", key, source)
		return
	}
	s.setProperty(key, jsondoc.Int(amount))
}

// printable makes text from a report short and printable.
func printable(text string) string { return inventory.Excerpt(text, maxValueLength) }

// entriesOf returns a copy of one of the inventory's lists as free-form JSON, with every key
// that the ramdisk sent. Its indexes are those of the typed list.
func entriesOf(s *state, key string) []any {
	entries, _ := jsondoc.Clone(s.report.Document[key]).([]any)
	return entries
}
