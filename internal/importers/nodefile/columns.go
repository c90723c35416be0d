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
	"muster/internal/platform/textfile"
)

// column says where the values of a sheet's column go.
type column struct {
	section string // a field of the node that is an object, or one of the constants below
	key     string
	unknown bool // the heading means nothing to Muster, so the column is a note in extra
}

func (c column) sameTarget(other column) bool {
	return c.section == other.section && c.key == other.key
}

func (c column) isSecret() bool { return secret.IsKey(c.key) }

var traitsColumn = column{section: topLevel, key: "traits"}

// documentHeading names the column in which an export keeps what no other column can hold.
const documentHeading = "node_json"

const (
	ignored         = "ignored"  // nowhere
	documentSection = "document" // any fields, from a JSON object
	topLevel        = "node"     // a field of the node itself
	anyBMC          = "bmc"      // driver_info, under the prefix of the row's driver
	macSection      = "mac"      // the node's ports
)

// namedColumns maps each heading that is known by its whole name to its column. The keys are normalised.
var namedColumns = func() map[string]column {
	named := map[string]column{}
	add := func(c column, headings ...string) {
		for _, heading := range headings {
			named[heading] = c
		}
	}
	for name, field := range node.Fields {
		if field.Writable {
			add(column{section: topLevel, key: name}, name)
		}
	}
	add(column{section: topLevel, key: "name"}, "node", "node_name", "nodename", "host", "hostname", "host_name", "server", "server_name")
	add(column{section: topLevel, key: "uuid"}, "uuid", "node_uuid")
	add(column{section: topLevel, key: "driver"}, "hardware_type", "bmc_type", "bmc_driver")
	add(traitsColumn, "traits")
	add(column{section: documentSection}, documentHeading)
	add(column{section: topLevel, key: "provision_state"}, "provision_state", "provisioning_state", "provision_status", "provisioning_status", "provisionstate", "prov_state")
	add(column{section: topLevel, key: "maintenance"}, "maintenance_mode", "in_maintenance", "is_maintenance")
	add(column{section: topLevel, key: "maintenance_reason"}, "maintenance_reason")
	add(column{section: topLevel, key: "protected"}, "is_protected")
	add(column{section: macSection}, "mac", "macs", "mac_address", "mac_addresses", "ports")
	add(column{section: anyBMC, key: "address"}, "bmc", "bmc_address", "ilo", "idrac")
	add(column{section: anyBMC, key: "username"}, "user", "username", "user_name", "bmc_username")
	add(column{section: anyBMC, key: "password"}, "password", "bmc_password")
	add(column{section: anyBMC, key: "system_id"}, "system_id")
	for _, key := range []string{node.RamdiskIPKey, node.RamdiskGatewayKey, node.RamdiskDNSKey} {
		add(column{section: "driver_info", key: key}, key)
	}
	for _, property := range []string{"cpus", "cpu_arch", "memory_mb", "local_gb", "capabilities"} {
		add(column{section: "properties", key: property}, property)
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
	sectionHeading    = regexp.MustCompile(`^(driver_info|properties|extra|instance_info)_(.+)$`)
	bmcHeading        = regexp.MustCompile(`^(bmc|ipmi|redfish|ilo|idrac|oob|mgmt|management)_(.+)$`)
	macHeading        = regexp.MustCompile(`(^|_)mac(s|_?addr(ess)?(es)?)?\d*(_|$)`)
	bootHeading       = regexp.MustCompile(`(^|_)(pxe|boot)(_|$)`)
	camelCaseBoundary = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)

	// otherDevice matches a heading of MACs that are a BMC's, by any maker's name for it, or a switch's.
	// LOM is not among them, as it also stands for a NIC on the motherboard.
	otherDevice = regexp.MustCompile(`(^|_)(i?bmc|openbmc|ipmi|redfish|ilom?|i?drac|rac|imm|xcc|xclarity|tsm|c?imc|irmc|hdm|rmm|asmb|i?kvm|sp|fsp|` +
		`oobm?|out_of_band|lights_?out|service_processor|mgm?t|mngt|management|switch|pdu)\d*(_|$|mac)`)
)

// normalise turns "BMC IP-Address" into bmc_ip_address.
func normalise(heading string) string {
	words := strings.FieldsFunc(heading, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.ToLower(strings.Join(words, "_"))
}

// knownColumn returns the column that a heading names. It also reads camel case, such as bmcAddress.
func knownColumn(heading string) (column, bool) {
	name := normalise(heading)
	words := name
	c, ok := lookUp(words)
	if !ok {
		words = normalise(camelCaseBoundary.ReplaceAllString(heading, "${1}_${2}"))
		c, ok = lookUp(words)
	}
	namesOtherDevice := otherDevice.MatchString(name) || otherDevice.MatchString(words)
	if ok && c.section == macSection && namesOtherDevice && !bootHeading.MatchString(words) {
		return column{section: "extra", key: words}, true
	}
	return c, ok
}

func lookUp(name string) (column, bool) {
	if c, ok := namedColumns[name]; ok {
		return c, true
	}
	if match := sectionHeading.FindStringSubmatch(name); match != nil {
		return column{section: match[1], key: match[2]}, true
	}
	match := bmcHeading.FindStringSubmatch(name)
	if match == nil {
		return column{section: macSection}, macHeading.MatchString(name)
	}
	prefix, rest := match[1], match[2]
	key, isBMCKey := bmcKeys[rest]
	switch {
	case macHeading.MatchString(name): // The BMC's own MAC is not a port of the node.
		return column{section: "extra", key: name}, true
	case prefix == "ipmi" || prefix == "redfish":
		return column{section: "driver_info", key: prefix + "_" + cmp.Or(key, rest)}, true
	}
	return column{section: anyBMC, key: key}, isBMCKey
}

// countKnown counts the cells of a row that are known or mapped headings.
func (l layout) countKnown(headings []string) (known int) {
	const longestHeading = 40 // a title may mention MACs too
	for _, heading := range headings[:min(len(headings), maxColumns)] {
		if heading == "" {
			continue
		}
		_, isMapped := l.mapped[headingKey(heading)]
		_, isKnown := knownColumn(heading)
		if isMapped || isKnown && len(strings.TrimSpace(heading)) <= longestHeading {
			known++
		}
	}
	return known
}

// readHeader returns the column of each heading. An empty heading gives the zero column.
func (l layout) readHeader(headings []string) ([]column, error) {
	if err := l.checkMappingUsed(headings); err != nil {
		return nil, err
	}
	columns := make([]column, len(headings))
	named := 0
	for i, heading := range headings {
		if heading == "" {
			continue
		}
		named++
		if named > maxColumns {
			return nil, fmt.Errorf("the header has more than the limit of %d columns", maxColumns)
		}
		c, err := l.columnOf(heading)
		if err != nil {
			return nil, err
		}
		mayRepeat := c.section == macSection || c.section == ignored
		if earlier := slices.IndexFunc(columns[:i], c.sameTarget); earlier >= 0 && !mayRepeat {
			return nil, fmt.Errorf("the columns %.100q and %.100q both give %.100s; keep one, or rename it extra.%.100s", headings[earlier], heading, c.key, normalise(heading))
		}
		columns[i] = c
	}
	return columns, nil
}

func (l layout) columnOf(heading string) (column, error) {
	if mapped, ok := l.mapped[headingKey(heading)]; ok {
		return mapped.column, nil
	}
	return columnOf(heading)
}

// columnOf returns the column that a heading names. An unknown heading, such as Rack, goes to the node's extra.
func columnOf(heading string) (column, error) {
	heading = textfile.Tidy(heading)
	if c, known := knownColumn(heading); known {
		return c, nil
	}
	return column{section: "extra", key: headingKey(heading), unknown: true}, checkUnknown(heading, normalise(heading))
}

// checkUnknown refuses an unknown heading that looks like a typo or names a password.
// Its values would otherwise go to extra, which anyone may read.
func checkUnknown(heading, name string) error {
	nearest, edits := spelling.Nearest(name, slices.Sorted(maps.Keys(namedColumns)))
	// "Provision date" is two edits from provision_state, and no typo.
	isTypo := edits <= min(len(name)/5, 2) && !strings.HasSuffix(name, "_date")
	if isTypo || isSecretName(name) {
		return fmt.Errorf("the column %.100q is unknown; did you mean %s? To keep it as a note, rename it extra.%.100s", heading, nearest, name)
	}
	return nil
}

// isSecretName reports whether a normalised heading or key names a password or the like.
func isSecretName(name string) bool {
	lastWord := name[strings.LastIndex(name, "_")+1:]
	return secret.IsKey(name) || bmcKeys[lastWord] == "password"
}
