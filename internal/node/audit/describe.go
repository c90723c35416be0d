package audit

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
)

// withValues are the fields of nodes and ports whose values the trail shows. Any other is only
// named, since no list of words finds every secret that somebody may keep in a node.
var withValues = []string{
	"name", "driver", bmcField, "provision_state", "target_provision_state", "maintenance", "maintenance_reason", "traits", "extra.rack",
	"network_interface", "resource_class", "owner", "lessee", "protected", "retired", "instance_uuid", "disable_power_off",
	"address", "node_uuid", "pxe_enabled", "physical_network", "internal_info.network_status",
}

// bookkeeping are the fields that Muster writes beside a change, or at an agent's heartbeat.
var bookkeeping = []string{
	"created_at", "updated_at", "provision_updated_at", "inspection_started_at", "inspection_finished_at",
	"target_power_state", "last_error", "driver_internal_info",
}

// bmcField stands for the hosts in a node's BMC addresses, without the rest of their URLs.
const bmcField = "BMC"

// Fields are the values of a node or a port at one time, by names such as extra.rack.
type Fields map[string]any

// NodeFields shares nothing with the node.
func NodeFields(n node.Node) Fields {
	fields := fieldsOf(n.Document())
	fields[bmcField] = strings.Join(n.BMCHosts(), ", ")
	return fields
}

// PortFields shares nothing with the port.
func PortFields(p node.Port) Fields { return fieldsOf(p.Document()) }

func fieldsOf(document jsondoc.Object) Fields {
	fields := make(Fields, len(document))
	for name, value := range document {
		if slices.Contains(bookkeeping, name) {
			continue
		}
		object, isObject := value.(jsondoc.Object)
		if !isObject {
			fields[name] = value
		}
		for key, item := range object {
			fields[name+"."+key] = item
		}
	}
	return fields
}

// maxDifferences is how many are named of one change.
const maxDifferences = 30

// Differences says how the fields have changed, or is "" if they have not.
func Differences(before, after Fields) string {
	all := maps.Clone(before)
	maps.Copy(all, after)
	var found []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		was, had := before[name]
		is, has := after[name]
		switch {
		case had == has && jsondoc.Equal(was, is):
		case slices.Contains(withValues, name):
			found = append(found, fmt.Sprintf("%s: %s -> %s", name, shown(was), shown(is)))
		case !had:
			found = append(found, Text(name)+" set")
		case !has:
			found = append(found, Text(name)+" removed")
		default:
			found = append(found, Text(name)+" changed")
		}
	}
	if more := len(found) - maxDifferences; more > 0 {
		found = append(found[:maxDifferences], fmt.Sprintf("%d more fields changed", more))
	}
	return strings.Join(found, "; ")
}

func shown(value any) string {
	switch v := value.(type) {
	case jsondoc.Object:
		return "(an object)"
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = shown(item)
		}
		return "[" + shortened(strings.Join(items, " "), 10*maxText) + "]"
	}
	if value == nil || value == "" {
		return "(none)"
	}
	return Text(fmt.Sprint(value))
}

// maxText is how many bytes are kept of a text that a caller chose.
const maxText = 256

var (
	// urlLogin is what stands before the @ of a URL, or of an address with a password.
	urlLogin = regexp.MustCompile(`(://)\S*@|(^|\s)[^\s:/]+:[^\s/]\S*@`)
	urlQuery = regexp.MustCompile(`(://[^\s?#]*[?#])[^\s"]+`)
)

// Text makes a caller's words fit for the trail: short, and without password=..., or the login or query of a URL.
func Text(text string) string {
	text = urlLogin.ReplaceAllString(secret.MaskText(text), "${1}${2}"+secret.Masked+"@")
	return shortened(urlQuery.ReplaceAllString(text, "${1}"+secret.Masked), maxText)
}

func shortened(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}
