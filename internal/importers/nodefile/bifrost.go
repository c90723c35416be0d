package nodefile

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"muster/internal/platform/jsondoc"
)

// bifrostProperties are the properties that Bifrost names otherwise than Ironic.
var bifrostProperties = map[string]string{"ram": "memory_mb", "disk_size": "local_gb"}

// isBifrostInventory reports whether a document holds nodes by name.
func isBifrostInventory(top jsondoc.Object) bool {
	for _, value := range top {
		doc, _ := value.(jsondoc.Object)
		if doc["driver"] != nil || doc["driver_info"] != nil || doc["nics"] != nil {
			return true
		}
	}
	return false
}

func bifrostNodes(top jsondoc.Object) (nodes []listedNode) {
	for _, name := range slices.Sorted(maps.Keys(top)) {
		if doc, ok := top[name].(jsondoc.Object); ok && textOf(doc["name"]) == "" {
			doc["name"] = name
		}
		nodes = append(nodes, listedNode{value: top[name], convert: fromBifrost})
	}
	return nodes
}

// fromBifrost converts a node of Bifrost's inventory. Any other key is a variable for Ansible,
// which may hold anything, secrets too, and is left out.
func fromBifrost(doc jsondoc.Object) (jsondoc.Object, error) {
	r := newRow()
	for _, key := range slices.Sorted(maps.Keys(doc)) {
		var err error
		switch {
		case key == "driver":
			r.doc[key] = driverFor(textOf(doc[key]))
		case key == "driver_info":
			err = r.setBifrostDriverInfo(doc)
		case key == "properties":
			err = r.setBifrostProperties(doc)
		case key == "nics":
			err = r.addBifrostNICs(doc[key])
		case key == "ports":
			err = r.addPorts(doc[key])
		case isNodeField(key):
			err = r.setValue(column{section: topLevel, key: key}, doc[key])
		case key == "host_groups", strings.HasSuffix(key, "ipv4_address"), strings.HasSuffix(key, "ipv6_address"):
			err = r.setValue(column{section: "extra", key: key}, doc[key])
		default:
			err = checkNote(normalise(key), textOf(doc[key]))
		}
		if err != nil {
			return nil, err
		}
	}
	return r.doc, r.resolveDriver()
}

func (r row) setBifrostDriverInfo(doc jsondoc.Object) error {
	given, err := objectAt(doc, "driver_info")
	if err != nil {
		return err
	}
	info := r.section("driver_info")
	for _, key := range slices.Sorted(maps.Keys(given)) {
		// Older files group the keys by interface, such as power.
		if group, isGroup := given[key].(jsondoc.Object); isGroup {
			maps.Copy(info, group)
		} else {
			info[key] = given[key]
		}
	}
	maps.DeleteFunc(info, func(_ string, value any) bool { return value == nil })

	// A vendor's driver has its own keys for the same account.
	driver := driverFor(textOf(doc["driver"]))
	for _, prefix := range []string{"drac_", "ilo_", "irmc_"} {
		for _, key := range []string{"address", "username", "password"} {
			if value := textOf(info[prefix+key]); value != "" && info[driver+"_"+key] == nil {
				r.bmc[key] = value
				delete(info, prefix+key)
			}
		}
	}
	return nil
}

func (r row) setBifrostProperties(doc jsondoc.Object) error {
	given, err := objectAt(doc, "properties")
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		c := column{section: "properties", key: key}
		if ours, ok := bifrostProperties[key]; ok && given[ours] == nil {
			c.key = ours
		}
		if key == "capabilities" {
			err = r.setCapabilities(given[key])
		} else {
			err = r.setValue(c, given[key])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r row) addBifrostNICs(value any) error {
	nics, err := listOf(value, "nics")
	if err != nil {
		return err
	}
	macs := make([]any, len(nics))
	for i, item := range nics {
		macs[i] = item
		if nic, isObject := item.(jsondoc.Object); isObject {
			mac, hasMAC := nic["mac"]
			if !hasMAC {
				return errors.New("each of nics must have a mac")
			}
			macs[i] = mac
		}
	}
	return r.addPorts(macs)
}
