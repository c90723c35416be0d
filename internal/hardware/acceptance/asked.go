package acceptance

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"muster/internal/node/finding"
	"muster/internal/node/summary"
)

// The checks of a server's identity.
const (
	CheckSheetSerial  finding.Check = "sheet_serial"
	CheckSheetMAC     finding.Check = "sheet_mac"
	CheckSharedSerial finding.Check = "shared_serial"
)

// Asked is all that is asked of one node's hardware: the files in force, and its row of the imported sheet.
type Asked struct {
	Expectations *Expectations
	Row          summary.Row
	SheetMACs    []string
}

// judgeVersion must rise when the same hardware would be judged differently, so that stored findings are made anew.
const judgeVersion = 1

// Digest changes whenever Judge might give the same hardware other findings.
func (a Asked) Digest() string {
	sum := sha256.New()
	fmt.Fprintln(sum, judgeVersion, a.sheetSerials(), a.SheetMACs)
	if !a.Expectations.Empty() {
		row := a.Row
		fmt.Fprintln(sum, a.Expectations.Digest(), row.Name, row.ProvisionState, row.Maintenance, row.Traits, row.Extra, row.Maker, row.Model, row.Serial)
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}

// Judge returns how the hardware differs from what is asked. A node that was never measured differs in nothing.
func (a Asked) Judge(known Known) finding.Group {
	if known.Empty() {
		return finding.Group{}
	}
	hardware := known.Hardware()
	result := a.Expectations.Judge(Subject{Row: a.Row, Hardware: hardware})
	group := finding.Group{Findings: result.Findings, NotMeasured: result.NotMeasured}
	a.judgeSerial(&group, hardware)
	a.judgeMACs(&group, known)
	return group
}

func (a Asked) sheetSerials() []string { return a.Row.Extra.Values("serial") }

func (a Asked) judgeSerial(group *finding.Group, h Hardware) {
	listed := a.sheetSerials()
	if len(listed) != 1 || listed[0] == "" {
		return
	}
	if h.Serial == "" {
		group.NotMeasured = append(group.NotMeasured, finding.Gap{Check: CheckSheetSerial, Reason: "the machine does not tell its serial"})
		return
	}
	if sameSerial(listed[0], h.Serial) {
		return
	}
	group.Findings = append(group.Findings, finding.Finding{
		Kind: finding.Hardware, Severity: finding.Fail, Check: CheckSheetSerial, Part: "the server",
		Expected: listed[0], Found: h.Serial,
		Summary: fmt.Sprintf("has the serial %s, where the sheet has %s", h.Serial, listed[0]),
	})
}

// sameSerial ignores case, and the leading zeros that a spreadsheet drops.
func sameSerial(a, b string) bool {
	return strings.EqualFold(strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0"))
}

// judgeMACs takes the word of either source that a MAC is there, and only a ramdisk's that it is not:
// many BMCs list only the NICs on the board.
func (a Asked) judgeMACs(group *finding.Group, known Known) {
	for _, mac := range a.SheetMACs {
		switch {
		case known.Ramdisk.hasMAC(mac) || known.BMC.hasMAC(mac):
		case known.Ramdisk != nil && known.Ramdisk.NICs.Measured:
			group.Findings = append(group.Findings, finding.Finding{
				Kind: finding.Hardware, Severity: finding.Warn, Check: CheckSheetMAC, Part: "the server",
				Expected: mac, Found: "no such NIC",
				Summary: "has no NIC with the MAC " + mac + ", which the sheet has",
			})
		default:
			reason := "no NIC that could be read has this MAC of the sheet"
			group.NotMeasured = append(group.NotMeasured, finding.Gap{Check: CheckSheetMAC, Part: mac, Reason: reason})
		}
	}
}

func (h *Hardware) hasMAC(mac string) bool {
	return h != nil && slices.ContainsFunc(h.NICs.Items, func(nic NIC) bool { return nic.MAC == mac })
}

// SharedSerials returns, by UUID, a finding for each node whose serial another has too.
// It only warns, as the nodes of one chassis may give the chassis's serial.
func SharedSerials(rows []summary.Row) map[string]finding.Group {
	owners := map[string][]string{}
	for _, row := range rows {
		if row.Serial != "" {
			key := strings.ToLower(row.Serial)
			owners[key] = append(owners[key], row.Label())
		}
	}
	for _, names := range owners {
		slices.Sort(names)
	}
	groups := map[string]finding.Group{}
	for _, row := range rows {
		names := owners[strings.ToLower(row.Serial)]
		if len(names) < 2 {
			continue
		}
		other := names[0]
		if other == row.Label() {
			other = names[1]
		}
		shared := finding.Finding{
			Kind: finding.Hardware, Severity: finding.Warn, Check: CheckSharedSerial, Part: "the server", OtherNode: other,
			Expected: "a serial of its own", Found: row.Serial,
			Summary: "shares the serial " + row.Serial + " with " + other,
		}
		if len(names) > 2 {
			shared.Summary += " and others"
		}
		groups[row.UUID] = finding.Group{Findings: []finding.Finding{shared}}
	}
	return groups
}
