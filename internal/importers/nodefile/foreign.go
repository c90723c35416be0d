package nodefile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

// This file holds what the readers of other tools' files share. Each fills a row, as a sheet's cells do.

// driverFor returns the driver that reaches the BMC for which another tool names one of Ironic's
// drivers or a URL scheme, such as pxe_ipmitool or idrac-virtualmedia. An unknown name stays.
func driverFor(name string) string {
	name = strings.ToLower(name)
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
	}
	switch {
	case mentions("redfish", "drac", "ilo"):
		return "redfish"
	case mentions("ipmi", "irmc", "libvirt"):
		return "ipmi"
	case mentions("fake", "manual"):
		return "fake-hardware"
	}
	return name
}

// textOf returns a value as a cell would hold it, as YAML reads an unquoted password as a number. It is "" for a list or an object.
func textOf(value any) string {
	switch value.(type) {
	case nil, []any, jsondoc.Object:
		return ""
	}
	return fmt.Sprint(value)
}

// textAt returns the text at a path of keys, or "".
func textAt(doc jsondoc.Object, path ...string) string {
	value, _ := jsondoc.Pointer(path).Get(doc)
	return textOf(value)
}

// objectAt returns the object under a key, which may be absent.
func objectAt(doc jsondoc.Object, key string) (jsondoc.Object, error) {
	object, ok := doc[key].(jsondoc.Object)
	if !ok && doc[key] != nil {
		return nil, fmt.Errorf("%s must be an object", key)
	}
	return object, nil
}

// isNodeField reports whether a key is one that Ironic's node file may have.
func isNodeField(key string) bool {
	return node.Fields[key].Writable || slices.Contains(alsoSettable, key)
}

// setValue is set for a value of YAML or JSON. It skips an empty one, and takes a list or an object as it is.
func (r row) setValue(c column, value any) error {
	text := textOf(value)
	object, isObject := value.(jsondoc.Object)
	switch {
	case value == nil || value == "":
	case text != "":
		return r.set(c, text)
	case c.section == anyBMC:
		return fmt.Errorf("the BMC's %s must be text", c.key)
	case c.section == topLevel && isObject && slices.Contains(objectFields, c.key):
		maps.Copy(r.section(c.key), object)
	case c.section == topLevel && slices.Contains(objectFields, c.key):
		return fmt.Errorf("%s must be an object", c.key)
	case c.section == topLevel:
		r.doc[c.key] = value
	default:
		r.section(c.section)[c.key] = value
	}
	return nil
}

// setCapabilities takes Ironic's "a:b,c:d", or an object.
func (r row) setCapabilities(value any) error {
	if object, ok := value.(jsondoc.Object); ok {
		var pairs []string
		for _, name := range slices.Sorted(maps.Keys(object)) {
			pairs = append(pairs, name+":"+textOf(object[name]))
		}
		value = strings.Join(pairs, ",")
	}
	return r.setValue(column{section: "properties", key: "capabilities"}, value)
}

// addPorts adds a list of MACs, or of ports as Ironic writes them. A port's keys replace a bare MAC.
func (r row) addPorts(value any) error {
	items, isList := value.([]any)
	if !isList && value != nil {
		items = []any{value}
	}
	if len(items) > MaxPorts {
		return ErrTooManyPorts
	}
	for _, item := range items {
		port, isObject := item.(jsondoc.Object)
		if !isObject {
			r.addMACs(textOf(item))
			continue
		}
		mac, _ := parseMAC(textOf(port["address"]))
		ports, _ := r.doc["ports"].([]any)
		r.doc["ports"] = append(slices.DeleteFunc(ports, func(other any) bool { return other == mac }), port)
	}
	return nil
}
