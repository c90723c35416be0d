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

	"golang.org/x/text/unicode/norm"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/jsondoc"
)

// objectFields are the fields of a node that one cell can give as a JSON object.
var objectFields = []string{"driver_info", "properties", "extra", "instance_info", "network_data"}

// row builds a node's document from the cells of a sheet's row, or the values of another tool's file.
type row struct {
	doc  jsondoc.Object
	bmc  map[string]string // driver_info that still lacks the driver's prefix
	rest jsondoc.Object    // the column node_json
}

func newRow() row {
	return row{doc: jsondoc.Object{}, bmc: map[string]string{}, rest: jsondoc.Object{}}
}

func readRow(from sheetRow, columns []column, defaults []defaultValue) (Entry, error) {
	r := newRow()
	var warnings []string
	if from.hidden {
		warnings = append(warnings, "the row is hidden in the sheet")
	}
	var given []column
	for i, cell := range from.cells {
		if cell.isEmpty() || i < len(columns) && columns[i].section == ignored {
			continue
		}
		if i >= len(columns) || columns[i].section == "" {
			return Entry{}, fmt.Errorf("column %d has a value but no heading; name it, or put quotes around a cell that holds the delimiter", i+1)
		}
		value, warning, err := cell.valueFor(columns[i])
		if err != nil {
			return Entry{}, fmt.Errorf("column %d: %w", i+1, err)
		}
		if warning != "" {
			warnings = append(warnings, fmt.Sprintf("column %d %s", i+1, warning))
		}
		if value == "" {
			continue
		}
		if err := r.set(columns[i], value); err != nil {
			return Entry{}, err
		}
		given = append(given, columns[i])
	}
	if err := r.complete(defaults, given); err != nil {
		return Entry{}, err
	}
	entry, err := newEntry(from.where, r.doc)
	entry.Warnings = warnings
	return entry, err
}

// complete adds what the row's own cells have left open.
func (r row) complete(defaults []defaultValue, given []column) error {
	for _, d := range defaults {
		if slices.ContainsFunc(given, d.column.sameTarget) {
			continue
		}
		if err := r.set(d.column, d.text); err != nil {
			return err
		}
	}
	if err := r.addRest(); err != nil {
		return err
	}
	return r.resolveDriver()
}

// addRest adds the values of the column node_json. A value in a column of its own wins.
func (r row) addRest() error {
	for field, value := range r.rest {
		section, isSection := value.(jsondoc.Object)
		ports, isList := value.([]any)
		own, hasSection := r.doc[field].(jsondoc.Object)
		switch {
		case field == "ports" && isList:
			r.addPortDetails(ports)
		case isSection && hasSection:
			maps.Copy(section, own)
			r.doc[field] = section
		case r.doc[field] != nil:
		case !isSection && slices.Contains(objectFields, field):
			return fmt.Errorf("%s in %s must be a JSON object", field, documentHeading)
		default:
			r.doc[field] = value
		}
	}
	return nil
}

// addPortDetails puts each port in the place of its bare MAC, or else at the end.
func (r row) addPortDetails(details []any) {
	ports, _ := r.doc["ports"].([]any)
	for _, item := range details[:min(len(details), MaxPorts+1)] { // newEntry refuses one too many.
		port, _ := item.(jsondoc.Object)
		if i := slices.Index(ports, any(textAt(port, "address"))); i >= 0 {
			ports[i] = item
		} else {
			ports = append(ports, item)
		}
	}
	r.doc["ports"] = ports
}

func (r row) set(c column, cell string) error {
	if c.unknown {
		if err := checkNote(c.key, cell); err != nil {
			return err
		}
	}
	switch {
	case c.section == macSection:
		r.addMACs(cell)
	case c.section == anyBMC:
		r.bmc[c.key] = cell
	case c == traitsColumn:
		for _, trait := range splitList(strings.ToUpper(cell)) {
			r.addOnce("traits", trait)
		}
	case c.section == documentSection:
		return copyObject(r.rest, documentHeading, cell)
	case c.section == topLevel && slices.Contains(objectFields, c.key):
		if err := copyObject(r.section(c.key), c.key, cell); err != nil {
			return fmt.Errorf("%w; or give each key a column, such as %s.key", err, c.key)
		}
	case c.section == topLevel:
		r.doc[c.key] = cell
	case c.section == "properties":
		value, err := parseProperty(c.key, cell)
		if err != nil {
			return err
		}
		r.section(c.section)[c.key] = value
	default:
		r.section(c.section)[c.key] = cell
	}
	return nil
}

func copyObject(into jsondoc.Object, name, cell string) error {
	var object jsondoc.Object
	if jsondoc.Decode([]byte(cell), &object) != nil {
		return fmt.Errorf("%s must be a JSON object", name)
	}
	maps.Copy(into, object)
	return nil
}

func (r row) section(name string) jsondoc.Object {
	if r.doc[name] == nil {
		r.doc[name] = jsondoc.Object{}
	}
	return r.doc[name].(jsondoc.Object)
}

// addOnce adds an item to a list unless it is there, as a sheet may have the boot MAC in two columns.
func (r row) addOnce(key, item string) {
	list, _ := r.doc[key].([]any)
	if len(list) > max(MaxPorts, maxTraits) {
		return // newEntry will refuse the list, and searching a longer one would be slow.
	}
	if !slices.Contains(list, any(item)) {
		r.doc[key] = append(list, item)
	}
}

func (r row) addMACs(cell string) {
	if mac, ok := parseMAC(cell); ok {
		r.addOnce("ports", mac)
		return
	}
	for _, written := range splitList(cell) {
		mac, ok := parseMAC(written)
		if ok {
			r.addOnce("ports", mac)
			continue
		}
		// N/A or a dash means that there is no MAC. A row of zeros is a wrong MAC.
		isPlaceholder := inventory.Known(written) == "" && !strings.Contains(written, "0")
		if !isPlaceholder {
			r.addOnce("ports", written) // newEntry will say what is wrong with it.
		}
	}
}

func splitList(cell string) []string {
	return strings.FieldsFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;|", r) })
}

// wholeNumber allows thousands separators of any country, and a fraction of zeros that cannot be taken for a thousand.
var wholeNumber = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}(?:[,.'’ \x{a0}\x{202f}]\d{3})+)(?:[.,]00?)?$`)

// propertyUnits lists the properties that are whole numbers, with the spellings of their units in lower case.
var propertyUnits = map[string][]string{"cpus": {"cpus"}, "memory_mb": {"mb", "mib"}, "local_gb": {"gb", "gib"}}

func isCountProperty(key string) bool { return propertyUnits[key] != nil }

// parseProperty returns a cell as the property's type: a number, an object such as root_device, or text.
func parseProperty(key, cell string) (any, error) {
	if isCountProperty(key) {
		digits := strings.ToLower(norm.NFKC.String(cell))
		for _, unit := range propertyUnits[key] {
			digits = strings.TrimSuffix(digits, unit)
		}
		n, ok := parseWholeNumber(strings.TrimSpace(digits))
		if !ok {
			return nil, fmt.Errorf("%s %q is not a whole number; write all its digits, with no exponent, and in the column's own unit", key, cell)
		}
		return jsondoc.Int(n), nil
	}
	var object jsondoc.Object
	if jsondoc.Decode([]byte(cell), &object) == nil && object != nil {
		return object, nil
	}
	return cell, nil
}

func parseWholeNumber(cell string) (int, bool) {
	match := wholeNumber.FindStringSubmatch(cell)
	if match == nil {
		return 0, false
	}
	groups := strings.FieldsFunc(match[1], func(r rune) bool { return !unicode.IsDigit(r) })
	n, err := strconv.Atoi(strings.Join(groups, ""))
	return n, err == nil
}

// resolveDriver infers a missing driver where the row leaves no doubt, and puts the BMC columns under its prefix.
func (r row) resolveDriver() error {
	info := r.section("driver_info")
	written, _ := r.doc["driver"].(string)
	driver := strings.TrimSuffix(strings.ToLower(norm.NFKC.String(written)), ".")
	isIPMI := info["ipmi_address"] != nil
	isRedfish := info["redfish_address"] != nil || strings.HasPrefix(strings.ToLower(r.bmc["address"]), "http")
	switch {
	case driver != "": // The row names it.
	case isIPMI == isRedfish: // The row suggests both, or neither.
		return errors.New("the driver is missing; give ipmi or redfish in a column named driver, or for all rows with --default driver=redfish")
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
