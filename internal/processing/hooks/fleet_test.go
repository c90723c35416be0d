package hooks_test

import (
	"encoding/hex"
	"fmt"
	"strings"

	"muster/internal/hardware/fleet"
	"muster/internal/hardware/inventory"
)

// These show what diffs, outliers and cabling make of a machine. They must agree with the hooks on what its parts are.

func (m *machine) disks(entries ...string) *machine {
	return m.reports("/inventory/disks", "[%s]", strings.Join(entries, ","))
}

// changesTo returns the diff to a later report. Lost hardware is marked with "!".
func (m *machine) changesTo(later *machine) (summaries []string) {
	for _, c := range inventory.Diff(m.parse(), later.parse()) {
		summaries = append(summaries, map[bool]string{true: "!"}[c.Lost]+c.Summary)
	}
	return summaries
}

func serversOf(machines []*machine) (servers []fleet.Server) {
	for i, m := range machines {
		if at(m.report, "/inventory/system_vendor") == nil {
			m.reports("/inventory/system_vendor", `{"product_name": "R1"}`)
		}
		name := fmt.Sprint("n", i)
		servers = append(servers, fleet.Server{UUID: name, Label: name, Facts: fleet.FactsOf(m.parse())})
	}
	return servers
}

func outliers(machines ...*machine) (summaries []string) {
	for _, outlier := range fleet.FindOutliers(serversOf(machines)).Outliers {
		for _, d := range outlier.Differences {
			summaries = append(summaries, outlier.Node+" "+d.Summary)
		}
	}
	return summaries
}

// cables lists each link with its switch port and its problem.
func cables(machines ...*machine) (rows []string) {
	for _, c := range fleet.TraceCabling(serversOf(machines)).Links {
		rows = append(rows, strings.Join(strings.Fields(fmt.Sprint(c.Node, " ", c.NIC, " ", c.Port, " ", c.Problem)), " "))
	}
	return rows
}

func lines(all ...string) []string { return all }

func macTLV(kind, subtype int, mac string) string {
	return fmt.Sprintf(`[%d, "%02x%s"]`, kind, subtype, strings.ReplaceAll(mac, ":", ""))
}

func textTLV(kind int, text string) string {
	return fmt.Sprintf(`[%d, %q]`, kind, hex.EncodeToString([]byte(text)))
}

// hears is the keys of a NIC that has a link, and received these LLDP fields.
func hears(tlvs ...string) string {
	return `"has_carrier": true, "lldp": [` + strings.Join(tlvs, ",") + "]"
}
