package nodefile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/spelling"
)

// alsoSettable are the fields that a file may give, though the API does not let a client write them.
var alsoSettable = []string{"uuid", "traits", "provision_state", "maintenance_reason"}

// newEntry reads a node as Ironic's node file writes it, with its ports and traits inside.
func newEntry(where string, doc jsondoc.Object) (entry Entry, err error) {
	entry.Where = where
	if err := checkDepth(doc, 1); err != nil {
		return entry, err
	}
	if groups, _ := doc["portgroups"].([]any); len(groups) > 0 {
		return entry, errors.New("port groups are not supported; list their ports under ports")
	}
	ports, isList := doc["ports"].([]any)
	if !isList && doc["ports"] != nil {
		return entry, errors.New("ports must be a list")
	}
	if len(ports) > MaxPorts {
		return entry, ErrTooManyPorts
	}
	if traits, _ := doc["traits"].([]any); len(traits) > maxTraits {
		return entry, fmt.Errorf("the node has more than the limit of %d traits", maxTraits)
	}
	delete(doc, "ports")
	delete(doc, "portgroups")
	if err := checkFields(doc, node.Fields, alsoSettable...); err != nil {
		return entry, err
	}
	if err := readProvisionState(doc); err != nil {
		return entry, err
	}
	dropPrefixLengths(doc)
	n, err := node.FromDocument(doc)
	if err != nil {
		return entry, err
	}
	entry.Node = n.Clone() // The copy's maps have no spare room, which is most of a node's memory.
	if !n.Maintenance {
		entry.Node.MaintenanceReason = ""
	}
	if id, ok := node.ParseUUID(entry.Node.UUID); ok {
		entry.Node.UUID = id
	}
	for _, item := range ports {
		port, err := newPort(item)
		if err != nil {
			return entry, err
		}
		entry.Ports = append(entry.Ports, port)
	}
	return entry, nil
}

func newPort(item any) (node.Port, error) {
	doc, ok := item.(jsondoc.Object)
	if !ok {
		doc = jsondoc.Object{"address": item}
	}
	if err := checkFields(doc, node.PortFields, "uuid"); err != nil {
		return node.Port{}, fmt.Errorf("port: %w", err)
	}
	written, _ := doc["address"].(string)
	mac, ok := parseMAC(written)
	if !ok {
		return node.Port{}, fmt.Errorf("%.64q is not a MAC; write six hex pairs, such as 52:54:00:12:34:56", written)
	}
	doc["address"] = mac
	return node.PortFromDocument(doc)
}

// parseMAC is node.ParseMAC for what people paste into sheets. It also reads a 0x prefix, and groups
// without their leading zero, as BSD's arp prints them. It refuses the zero and broadcast addresses.
func parseMAC(text string) (string, bool) {
	groups := strings.FieldsFunc(text, func(r rune) bool { return r == ':' || r == '-' })
	if len(groups) == 6 {
		for i, group := range groups {
			groups[i] = fmt.Sprintf("%02s", group)
		}
		text = strings.Join(groups, ":")
	} else if strings.Count(text, ".") == 3 { // an IP address can have twelve digits too
		return "", false
	}
	mac, ok := node.ParseMAC(strings.TrimPrefix(strings.ToLower(text), "0x"))
	return mac, ok && mac != "00:00:00:00:00:00" && mac != "ff:ff:ff:ff:ff:ff"
}

// checkFields refuses keys that cannot be set. No field is a number, so a name such as 101 becomes text.
func checkFields(doc jsondoc.Object, fields map[string]node.Field, alsoAllowed ...string) error {
	for _, key := range slices.Sorted(maps.Keys(doc)) {
		field, known := fields[key]
		if !known {
			name, _, _ := strings.Cut(key, ":") // With no space after the colon, the value is part of the key.
			nearest, _ := spelling.Nearest(name, append(slices.Sorted(maps.Keys(fields)), "ports"))
			return fmt.Errorf("there is no field %.64q; did you mean %s?", name, nearest)
		}
		if !field.Writable && !slices.Contains(alsoAllowed, key) {
			return fmt.Errorf("%s cannot be set", key)
		}
		if number, ok := doc[key].(json.Number); ok {
			doc[key] = number.String()
		}
	}
	return nil
}

// Check validates each entry, and finds those that claim one name, UUID or MAC.
func Check(entries []Entry) (problems Problems) {
	first := map[string]string{} // where each identifier was first seen
	for _, entry := range entries {
		err := entry.validate()
		for _, key := range entry.identifiers() {
			if where, taken := first[key]; taken {
				err = cmp.Or(err, fmt.Errorf("%s is already in %s", key, where))
			} else {
				first[key] = entry.Where
			}
		}
		problems.Add(entry.Where, err)
	}
	return problems
}

func (e Entry) validate() error {
	if e.Node.UUID != "" && !node.IsUUID(e.Node.UUID) {
		return fmt.Errorf("uuid %q is not a UUID", e.Node.UUID)
	}
	_, capabilitiesErr := e.Node.Capabilities()
	err := cmp.Or(e.Node.Validate(), capabilitiesErr)
	for _, port := range e.Ports {
		if port.UUID != "" && !node.IsUUID(port.UUID) {
			return fmt.Errorf("the port's uuid %q is not a UUID", port.UUID)
		}
		err = cmp.Or(err, port.Validate())
	}
	if len(e.identifiers()) == 0 {
		err = cmp.Or(err, errors.New("a node needs a name, a UUID, a MAC or a BMC address, to be recognised when the file is imported again"))
	}
	return err
}

// identifiers lists what identifies the node. Its BMC counts only if there is nothing else, as nodes may share one.
func (e Entry) identifiers() (keys []string) {
	if e.Node.Name != "" {
		keys = append(keys, "the name "+e.Node.Name)
	}
	if e.Node.UUID != "" {
		keys = append(keys, "the UUID "+e.Node.UUID)
	}
	for _, port := range e.Ports {
		keys = append(keys, "the MAC "+port.Address)
		if id, ok := node.ParseUUID(port.UUID); ok {
			keys = append(keys, "the port UUID "+id)
		}
	}
	if bmc := BMCOf(e.Node); keys == nil && bmc != "" {
		keys = append(keys, "the BMC "+bmc)
	}
	return keys
}
