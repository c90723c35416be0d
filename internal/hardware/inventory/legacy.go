package inventory

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"muster/internal/platform/jsondoc"
)

// GiB is the unit of local_gb and of root device hints.
const GiB = 1 << 30

// Legacy returns a run's data as ironic-inspector's /data shows it. The result
// shares nested values with pluginData.
func Legacy(rawInventory json.RawMessage, pluginData jsondoc.Object) jsondoc.Object {
	var r Report
	r.Document, r.Inventory = decodeInventory(rawInventory)
	return r.Legacy(pluginData)
}

// Legacy is the function of that name, for a report that has been read already.
func (r *Report) Legacy(pluginData jsondoc.Object) jsondoc.Object {
	stored := jsondoc.Object{}
	typed := r.Inventory
	maps.Copy(stored, r.Document)
	doc := jsondoc.Object{"error": nil, "boot_interface": orNull(typed.Boot.PXEInterface), "macs": []any{}}
	maps.Copy(doc, pluginData)
	doc["inventory"] = stored

	// Typed clients read the frequency as a number, or as text that is one.
	cpu, hasCPU := stored["cpu"].(jsondoc.Object)
	if hasCPU && typed.CPU.Frequency != "" && !isNumber(typed.CPU.Frequency) {
		cpu = maps.Clone(cpu)
		stored["cpu"] = cpu
		cpu["frequency"] = ""
	}
	setOrDelete(doc, "cpu_arch", typed.CPU.Architecture, typed.CPU.Architecture != "")
	setOrDelete(doc, "cpus", jsondoc.Int(typed.CPU.Count), typed.CPU.Count > 0)
	setOrDelete(doc, "memory_mb", jsondoc.Int(typed.Memory.PhysicalMB), typed.Memory.PhysicalMB > 0)
	localGB := legacyLocalGB(pluginData)
	fromBMC := pluginData["bmc"] != nil // and then 0 would not mean that the machine has no disk
	setOrDelete(doc, "local_gb", jsondoc.Int(localGB), localGB > 0 || !fromBMC)

	for key, reported := range map[string]string{"ipmi_address": typed.BMCAddress, "ipmi_v6address": typed.BMCV6Address} {
		old, _ := pluginData[key].(string)
		doc[key] = orNull(bmcAddress(cmp.Or(reported, old)))
	}
	parsedLLDP, _ := pluginData["parsed_lldp"].(jsondoc.Object)
	doc["all_interfaces"] = legacyInterfaces(pluginData["all_interfaces"], parsedLLDP)
	doc["interfaces"] = legacyInterfaces(pluginData["valid_interfaces"], parsedLLDP)
	delete(doc, "valid_interfaces") // clients tell the two formats apart by it
	return doc
}

// legacyLocalGB falls back on ironic-inspector's defaults when the root-device hook did not run.
func legacyLocalGB(pluginData jsondoc.Object) int64 {
	if size, ok := asWhole(pluginData["local_gb"]); ok {
		return size
	}
	disk, _ := pluginData["root_disk"].(jsondoc.Object)
	size, _ := asWhole(disk["size"])
	return max(size/GiB-1, 0)
}

func legacyInterfaces(byName any, parsedLLDP jsondoc.Object) jsondoc.Object {
	entries, _ := byName.(jsondoc.Object)
	view := make(jsondoc.Object, len(entries))
	for name, value := range entries {
		entry, _ := value.(jsondoc.Object)
		text := func(key string) string {
			s, _ := entry[key].(string)
			return s
		}
		nic := jsondoc.Object{
			"mac":       text("mac_address"),
			"ip":        nil,
			"client_id": orNull(text("client_id")),
			"pxe":       entry["pxe_enabled"] == true,
		}
		addresses := Interface{IPv4Address: text("ipv4_address"), IPv6Address: text("ipv6_address")}
		if ips := addresses.IPs(); len(ips) > 0 {
			nic["ip"] = ips[0].String()
		}
		setOrDelete(nic, "lldp_processed", parsedLLDP[name], parsedLLDP[name] != nil)
		view[name] = nic
	}
	return view
}

func setOrDelete(doc jsondoc.Object, key string, value any, known bool) {
	if known {
		doc[key] = value
	} else {
		delete(doc, key)
	}
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func isNumber(text string) bool {
	return strings.Trim(text, "0123456789.") == "" && json.Valid([]byte(text))
}
