package nodefile

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
)

// BMCOf says which system of which BMC a node is, or returns "".
func BMCOf(n node.Node) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(n.DriverInfo)) {
		if strings.HasSuffix(key, "_address") || strings.HasSuffix(key, "_system_id") || key == "ipmi_port" {
			parts = append(parts, secret.MaskAddress(fmt.Sprint(n.DriverInfo[key])))
		}
	}
	return strings.Join(parts, " ")
}

// dropPrefixLengths turns a BMC's address such as 192.0.2.18/24, as address registries export it, into 192.0.2.18.
func dropPrefixLengths(doc jsondoc.Object) {
	info, _ := doc["driver_info"].(jsondoc.Object)
	for key, value := range info {
		written, _ := value.(string)
		address, suffix, _ := strings.Cut(written, "/")
		_, err := netip.ParseAddr(strings.Trim(address, "[]"))
		isLengthOrMask := suffix != "" && strings.Trim(suffix, "0123456789.") == ""
		if strings.HasSuffix(key, "_address") && err == nil && isLengthOrMask {
			info[key] = address
		}
	}
}
