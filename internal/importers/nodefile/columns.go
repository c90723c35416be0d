package nodefile

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"muster/internal/node"
	"muster/internal/platform/secret"
	"muster/internal/platform/spelling"
)

// column says where a CSV column's values go.
type column struct {
	section string // a field of the node that is an object, or one of the constants below
	key     string
}

const (
	topLevel = "node"
	anyBMC   = "bmc" // driver_info, under the prefix of the row's driver
	macs     = "mac"
)

// namedColumns holds the headings that stand for themselves, in the form that normalise gives.
var namedColumns = func() map[string]column {
	named := map[string]column{}
	add := func(c column, headings ...string) {
		for _, heading := range headings {
			named[heading] = c
		}
	}
	for name, field := range node.Fields {
		if field.Writable {
			add(column{topLevel, name}, name)
		}
	}
	add(column{topLevel, "name"}, "node", "node_name", "nodename", "host", "hostname", "host_name", "server", "server_name")
	add(column{topLevel, "uuid"}, "uuid", "node_uuid")
	add(column{topLevel, "driver"}, "hardware_type", "bmc_type", "bmc_driver")
	add(column{topLevel, "traits"}, "traits")
	add(column{section: macs}, "mac", "macs", "mac_address", "mac_addresses", "ports")
	add(column{anyBMC, "address"}, "bmc", "bmc_address", "ilo", "idrac")
	add(column{anyBMC, "username"}, "user", "username", "user_name", "bmc_username")
	add(column{anyBMC, "password"}, "password", "bmc_password")
	add(column{anyBMC, "system_id"}, "system_id")
	for _, property := range []string{"cpus", "cpu_arch", "memory_mb", "local_gb", "capabilities"} {
		add(column{"properties", property}, property)
	}
	return named
}()

// bmcKeys gives driver_info's word for what people write after bmc_, ipmi_ or redfish_.
var bmcKeys = map[string]string{
	"address": "address", "addr": "address", "ip": "address", "ip_address": "address", "host": "address", "hostname": "address", "url": "address",
	"username": "username", "user": "username", "user_name": "username", "login": "username",
	"password": "password", "pass": "password", "passwd": "password", "pwd": "password",
	"port": "port", "system_id": "system_id", "verify_ca": "verify_ca",
}

var (
	sectionHeading = regexp.MustCompile(`^(driver_info|properties|extra|instance_info)_(.+)$`)
	bmcHeading     = regexp.MustCompile(`^(bmc|ipmi|redfish|ilo|idrac|oob|mgmt|management)_(.+)$`)
	macHeading     = regexp.MustCompile(`(^|_)mac(s|_?addr(ess)?(es)?)?\d*(_|$)`)
	camelHump      = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
)

// normalise turns "BMC IP-Address" into bmc_ip_address.
func normalise(heading string) string {
	words := strings.FieldsFunc(heading, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.ToLower(strings.Join(words, "_"))
}

// knownColumn also reads camel case, such as bmcAddress.
func knownColumn(heading string) (column, bool) {
	if c, ok := lookUp(normalise(heading)); ok {
		return c, true
	}
	return lookUp(normalise(camelHump.ReplaceAllString(heading, "${1}_${2}")))
}

func lookUp(name string) (column, bool) {
	if c, ok := namedColumns[name]; ok {
		return c, true
	}
	if match := sectionHeading.FindStringSubmatch(name); match != nil {
		return column{match[1], match[2]}, true
	}
	match := bmcHeading.FindStringSubmatch(name)
	switch {
	case match == nil:
		return column{section: macs}, macHeading.MatchString(name)
	case macHeading.MatchString(name): // the BMC's own MAC is no port
		return column{"extra", name}, true
	case match[1] == "ipmi" || match[1] == "redfish":
		return column{"driver_info", match[1] + "_" + cmp.Or(bmcKeys[match[2]], match[2])}, true
	}
	return column{anyBMC, bmcKeys[match[2]]}, bmcKeys[match[2]] != ""
}

func countKnown(headings []string) (known int) {
	const longestHeading = 40 // a title may mention MACs too
	for _, heading := range headings {
		if _, ok := knownColumn(heading); ok && len(strings.TrimSpace(heading)) <= longestHeading {
			known++
		}
	}
	return known
}

// readHeader sends unknown columns, such as Rack, to the node's extra. One without a heading is the zero column.
func readHeader(headings []string) ([]column, error) {
	columns := make([]column, len(headings))
	for i, heading := range headings {
		c, known := knownColumn(heading)
		if heading == "" {
			continue
		}
		if name := normalise(heading); !known {
			if err := checkUnknown(heading, name); err != nil {
				return nil, err
			}
			c = column{"extra", cmp.Or(name, heading)}
		}
		if earlier := slices.Index(columns, c); earlier >= 0 && c.section != macs {
			return nil, fmt.Errorf("the columns %q and %q both give %s; keep one, or rename it extra.%s", headings[earlier], heading, c.key, normalise(heading))
		}
		columns[i] = c
	}
	return columns, nil
}

// checkUnknown keeps slips of the keys, and above all passwords, out of extra, which anyone may read.
func checkUnknown(heading, name string) error {
	nearest, edits := spelling.Nearest(name, slices.Sorted(maps.Keys(namedColumns)))
	if edits <= min(len(name)/5, 2) || secret.IsKey(name) || bmcKeys[name[strings.LastIndex(name, "_")+1:]] == "password" {
		return fmt.Errorf("the column %q is unknown; did you mean %s? To keep it as a note, rename it extra.%s", heading, nearest, name)
	}
	return nil
}
