package export

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"muster/internal/node/summary"
	"muster/internal/platform/fault"
)

// NetBox holds what NetBox needs and no report tells. A key of the same name in a node's extra wins over each of the first four.
type NetBox struct {
	Site   string `json:"site,omitempty"`
	Role   string `json:"role,omitempty"`
	Status string `json:"status,omitempty"` // of a device
	Height string `json:"height,omitempty"` // of a device type, in rack units

	// InterfaceType is for every NIC, in place of the type that is usual for its speed.
	InterfaceType string `json:"interface_type,omitempty"`
	// ShortSwitchNames drops the domain from the names of switches.
	ShortSwitchNames bool `json:"short_switch_names,omitempty"`
}

// The most characters that NetBox's fields take.
const (
	maxName        = 64
	maxModel       = 100 // also of a manufacturer's name, and of a slug
	maxSerial      = 50  // also of a part's ID
	maxDescription = 200
)

// need is a value without which NetBox refuses a row. It is named as its flag and its key of extra are.
type need string

const (
	needSite   need = "site"
	needRole   need = "role"
	needHeight need = "height"
)

func (n NetBox) valueOf(key need, row summary.Row) string {
	given := map[need]string{needSite: n.Site, needRole: n.Role, needHeight: n.Height}
	return cmp.Or(extra(row, string(key)), strings.TrimSpace(given[key]))
}

// extra returns the first value of a key of the node's extra.
func extra(row summary.Row, key string) string { return cmp.Or(row.Extra.Values(key)...) }

// check refuses an export in which a row would lack what NetBox requires.
func (n NetBox) check(needs []need, rows []summary.Row) error {
	for _, row := range rows {
		if row.ReportedAt == 0 {
			continue // It has no inventory, and is left out.
		}
		for _, key := range needs {
			value := n.valueOf(key, row)
			if value == "" {
				return fault.Invalid.Errorf("NetBox needs a %[1]s for node %[2]s; give --%[1]s, or set the node's extra.%[1]s", key, row.Label())
			}
			if key == needHeight && rackUnits(value) == "" {
				return fault.Invalid.Errorf("the height %.60q of node %s is not a number of rack units, such as 1 or 2", value, row.Label())
			}
		}
	}
	return nil
}

// rackUnits reads a height or a position such as 2, 2U or U12. It returns "" unless that is in whole or half units.
func rackUnits(text string) string {
	units, err := strconv.ParseFloat(strings.Trim(text, "Uu "), 64)
	if err != nil || units < 0 || units > 100 || math.Mod(units, 0.5) != 0 {
		return ""
	}
	return strconv.FormatFloat(units, 'f', -1, 64)
}

// isDevice warns of a node that cannot be a device in NetBox.
func (w *writer) isDevice(s server) bool {
	switch {
	case !w.isMeasured(s):
		return false
	case s.manufacturer() == "" || s.deviceType() == "":
		w.warn("nodes whose maker or model is not known are left out; set their extra.manufacturer and extra.device_type", s.Label())
		return false
	case utf8.RuneCountInString(s.Label()) > maxName:
		w.warn(fmt.Sprintf("nodes whose name is longer than NetBox's %d characters are left out", maxName), s.Label())
		return false
	}
	return true
}

func (s server) manufacturer() string {
	return cut(cmp.Or(extra(s.Row, "manufacturer"), s.hardware.Maker), maxModel)
}

func (s server) deviceType() string {
	return cut(cmp.Or(extra(s.Row, "device_type"), s.hardware.Model), maxModel)
}

func cut(text string, limit int) string { return strings.TrimSpace(fmt.Sprintf("%.*s", limit, text)) }

// serial leaves out one that does not fit, as a part of it would be another serial.
func (w *writer) serial(s server, text string) string {
	if utf8.RuneCountInString(text) > maxSerial {
		w.warn(fmt.Sprintf("serials longer than NetBox's %d characters are left out", maxSerial), s.Label())
		return ""
	}
	return text
}

// names holds those that are taken, in lower case.
type names map[string]bool

// take returns the name, cut to a length, and with a number after it if it is taken.
func (taken names) take(wanted string, limit int) string {
	name := cut(wanted, limit)
	for number := 2; taken[strings.ToLower(name)]; number++ {
		suffix := "-" + strconv.Itoa(number)
		name = cut(wanted, limit-len(suffix)) + suffix
	}
	taken[strings.ToLower(name)] = true
	return name
}

var slugWord = regexp.MustCompile(`[a-z0-9]+`)

func (w *writer) slug(name string) string {
	words := slugWord.FindAllString(strings.ToLower(name), -1)
	return w.slugs.take(cmp.Or(strings.Join(words, "-"), "unnamed"), maxModel)
}
