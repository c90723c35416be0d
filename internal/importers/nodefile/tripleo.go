package nodefile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/platform/jsondoc"
	"muster/internal/platform/spelling"
)

// tripleOKeys are the keys of a node in TripleO's instackenv.json that Ironic names otherwise.
var tripleOKeys = map[string]column{
	"pm_addr":      {section: anyBMC, key: "address"},
	"pm_user":      {section: anyBMC, key: "username"},
	"pm_password":  {section: anyBMC, key: "password"},
	"pm_port":      {section: anyBMC, key: "port"},
	"pm_system_id": {section: anyBMC, key: "system_id"},
	"arch":         {section: "properties", key: "cpu_arch"},
	"cpu":          {section: "properties", key: "cpus"},
	"memory":       {section: "properties", key: "memory_mb"},
	"disk":         {section: "properties", key: "local_gb"},
	"root_device":  {section: "properties", key: "root_device"},
	"kernel_id":    {section: "driver_info", key: "deploy_kernel"},
	"ramdisk_id":   {section: "driver_info", key: "deploy_ramdisk"},
}

// isTripleONode reports whether an item of a list of nodes has TripleO's keys for power management.
func isTripleONode(item any) bool {
	doc, _ := item.(jsondoc.Object)
	return doc["pm_type"] != nil || doc["pm_addr"] != nil
}

// fromTripleO converts a node of instackenv.json.
func fromTripleO(doc jsondoc.Object) (jsondoc.Object, error) {
	r := newRow()
	for _, key := range slices.Sorted(maps.Keys(doc)) {
		if err := r.setTripleOKey(key, doc[key]); err != nil {
			return nil, err
		}
	}
	r.doc["driver"] = driverFor(cmp.Or(textOf(doc["pm_type"]), "ipmi"))
	return r.doc, r.resolveDriver()
}

func (r row) setTripleOKey(key string, value any) error {
	if c, ok := tripleOKeys[key]; ok {
		return r.setValue(c, value)
	}
	prefix, _, _ := strings.Cut(key, "_")
	switch {
	case key == "pm_type", strings.HasPrefix(key, "_"): // Files use keys such as _comment for comments.
		return nil
	case key == "mac", key == "ports":
		return r.addPorts(value)
	case key == "capabilities":
		return r.setCapabilities(value)
	case isNodeField(key):
		return r.setValue(column{section: topLevel, key: key}, value)
	case prefix == "pm":
		nearest, _ := spelling.Nearest(key, append(slices.Sorted(maps.Keys(tripleOKeys)), "pm_type"))
		return fmt.Errorf("there is no field %.64q; did you mean %s?", key, nearest)
	case slices.Contains([]string{"ipmi", "redfish", "drac", "ilo", "irmc"}, prefix):
		return r.setValue(column{section: "driver_info", key: key}, value)
	case isSecretName(normalise(key)):
		return fmt.Errorf("the field %.64q looks like a secret, and would go to extra, which anyone may read; remove it", key)
	}
	return r.setValue(column{section: "extra", key: key, unknown: true}, value)
}
