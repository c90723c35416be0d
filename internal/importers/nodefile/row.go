package nodefile

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/jsondoc"
)

// row is a CSV row on its way to becoming a node's document.
type row struct {
	doc jsondoc.Object
	bmc map[string]string // driver_info that still lacks the driver's prefix
}

func readRow(where string, columns []column, cells []string) (Entry, error) {
	r := row{doc: jsondoc.Object{}, bmc: map[string]string{}}
	for i, cell := range cells {
		if cell == "" {
			continue
		}
		if i >= len(columns) || columns[i].section == "" {
			return Entry{}, fmt.Errorf("column %d has a value but no heading; name it, or put quotes around a cell that holds the delimiter", i+1)
		}
		if err := r.set(columns[i], cell); err != nil {
			return Entry{}, err
		}
	}
	if err := r.settleDriver(); err != nil {
		return Entry{}, err
	}
	return newEntry(where, r.doc)
}

func (r row) set(c column, cell string) error {
	switch {
	case c.section == macs:
		r.addMACs(cell)
	case c.section == anyBMC:
		r.bmc[c.key] = cell
	case c == column{topLevel, "traits"}:
		for _, trait := range splitList(strings.ToUpper(cell)) {
			r.append("traits", trait)
		}
	case c.section == topLevel && slices.Contains([]string{"driver_info", "properties", "extra", "instance_info", "network_data"}, c.key):
		var object jsondoc.Object
		if jsondoc.Decode([]byte(cell), &object) != nil {
			return fmt.Errorf("%s must be a JSON object; or give each key a column, such as %[1]s.key", c.key)
		}
		maps.Copy(r.section(c.key), object)
	case c.section == topLevel:
		r.doc[c.key] = cell
	case c.section == "properties":
		value, err := property(c.key, cell)
		r.section(c.section)[c.key] = value
		return err
	default:
		r.section(c.section)[c.key] = cell
	}
	return nil
}

func (r row) section(name string) jsondoc.Object {
	if r.doc[name] == nil {
		r.doc[name] = jsondoc.Object{}
	}
	return r.doc[name].(jsondoc.Object)
}

// append adds an item once, as a sheet may have the boot MAC in two columns.
func (r row) append(key, item string) {
	if list, _ := r.doc[key].([]any); !slices.Contains(list, any(item)) {
		r.doc[key] = append(list, item)
	}
}

func (r row) addMACs(cell string) {
	if mac, ok := parseMAC(cell); ok {
		r.append("ports", mac)
		return
	}
	for _, written := range splitList(cell) {
		mac, ok := parseMAC(written)
		switch {
		case ok:
			r.append("ports", mac)
		case inventory.Known(written) != "" || strings.Contains(written, "0"): // N/A and - mean none
			r.append("ports", written) // newEntry says what is wrong with it
		}
	}
}

func splitList(cell string) []string {
	return strings.FieldsFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;|", r) })
}

// wholeNumber allows thousands separators of any country, and a fraction of zeros that cannot be taken for a thousand.
var wholeNumber = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}(?:[,.'’ \x{a0}\x{202f}]\d{3})+)(?:[.,]00?)?$`)

func property(key, cell string) (any, error) {
	var object jsondoc.Object
	switch {
	case key == "cpus" || key == "memory_mb" || key == "local_gb":
		if match := wholeNumber.FindStringSubmatch(cell); match != nil {
			digits := strings.FieldsFunc(match[1], func(r rune) bool { return !unicode.IsDigit(r) })
			if n, err := strconv.Atoi(strings.Join(digits, "")); err == nil {
				return jsondoc.Int(n), nil
			}
		}
		return nil, fmt.Errorf("%s %q is not a whole number; write all its digits, with no unit or exponent", key, cell)
	case jsondoc.Decode([]byte(cell), &object) == nil && object != nil: // such as root_device
		return object, nil
	}
	return cell, nil
}

// settleDriver infers a missing driver where the row leaves no doubt, and puts the BMC columns under its prefix.
func (r row) settleDriver() error {
	info := r.section("driver_info")
	written, _ := r.doc["driver"].(string)
	driver := strings.ToLower(written)
	isIPMI, isRedfish := info["ipmi_address"] != nil, info["redfish_address"] != nil || strings.HasPrefix(strings.ToLower(r.bmc["address"]), "http")
	switch {
	case driver != "":
	case isIPMI == isRedfish:
		return errors.New("the driver is missing; give ipmi or redfish in a column named driver")
	case isIPMI:
		driver = "ipmi"
	default:
		driver = "redfish"
	}
	r.doc["driver"] = driver

	prefix := "ipmi_"
	if strings.Contains(driver, "redfish") {
		prefix = "redfish_"
	}
	for _, key := range slices.Sorted(maps.Keys(r.bmc)) {
		if old := info[prefix+key]; old != nil && old != r.bmc[key] {
			return fmt.Errorf("two columns give different values for %s%s", prefix, key)
		}
		info[prefix+key] = r.bmc[key]
	}
	return nil
}
