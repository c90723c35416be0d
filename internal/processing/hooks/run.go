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

// run is the state that the hooks of one report share.
type run struct {
	// To read.
	settings  config.Processing
	report    *inventory.Report
	inventory inventory.Inventory
	previous  *inventory.Inventory

	// To change.
	node     node.Node
	ports    []node.Port
	data     jsondoc.Object // plugin_data
	warnings inventory.Warnings

	// Set by validate-interfaces.
	nics     map[string][]inventory.Interface // by MAC, the physical NIC first
	selected []string                         // the MACs that should have a port, the PXE one first

	fixedPorts int // this many of the ports, from the first, belong to a machine in service
}

func newRun(in Input, settings config.Processing) *run {
	r := &run{
		settings: settings, report: in.Report, inventory: in.Report.Inventory, previous: in.Previous,
		node: in.Node.Clone(), data: secret.Mask(in.Report.Extras).(jsondoc.Object),
	}
	for _, port := range in.Ports {
		r.ports = append(r.ports, port.Clone())
	}
	if in.InService {
		r.fixedPorts = len(r.ports)
	}
	inventory.MaskRecords(r.data["data"])
	for _, key := range resultKeys {
		delete(r.data, key)
	}
	if in.AutoDiscovered {
		r.data["auto_discovered"] = true
	}
	return r
}

// changeablePorts yields the ports that a hook may change.
func (r *run) changeablePorts() iter.Seq[*node.Port] {
	return func(yield func(*node.Port) bool) {
		for i := r.fixedPorts; i < len(r.ports); i++ {
			if !yield(&r.ports[i]) {
				return
			}
		}
	}
}

func (r *run) hasPort(mac string) bool {
	return slices.ContainsFunc(r.ports, func(p node.Port) bool { return p.Address == mac })
}

// setProperty heeds overwrite_existing.
func (r *run) setProperty(key string, value any) {
	old := r.node.Properties[key]
	if r.settings.OverwriteExisting || old == nil || old == "" || old == jsondoc.Int(0) {
		r.node.Properties[key] = value
	}
}

// setAmount sets a numeric property, unless the ramdisk did not know the amount.
func (r *run) setAmount(key string, amount int64, source string) {
	if amount == 0 {
		r.warnings.Addf("%s was left as it is: the report has no %s", key, source)
		return
	}
	r.setProperty(key, jsondoc.Int(amount))
}

// plain makes text from a report short and printable.
func plain(text string) string { return inventory.Excerpt(text, maxValueLength) }

// entriesOf returns a list of the inventory with every key that the ramdisk sent,
// in step with the typed list.
func entriesOf(r *run, key string) []any {
	entries, _ := jsondoc.Clone(r.report.Document[key]).([]any)
	return entries
}
