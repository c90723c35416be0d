package report

import (
	"cmp"
	"slices"

	"muster/internal/hardware/acceptance"
	"muster/internal/hardware/health"
	"muster/internal/node/finding"
	"muster/internal/node/summary"
)

// Cause counts the nodes that have one kind of finding, which nobody has accepted.
type Cause struct {
	Cause string `json:"cause"`
	// Kind and Severity are empty for the nodes whose verdict is unknown.
	Kind     finding.Kind     `json:"kind"`
	Severity finding.Severity `json:"severity"` // the worst
	Action   string           `json:"action"`
	Count    int              `json:"count"`
	Nodes    []string         `json:"nodes"`
}

type wording struct{ cause, action string }

const replaceDrive = "Have the drive replaced."

var wordings = map[finding.Check]wording{
	finding.CheckBMCAccess: {"BMC cannot be used", "Mend what the message names, such as the password or the address, and inspect it again."},
	finding.CheckNoReport:  {"never reported", "See in its timeline how far it got, look at its console and its boot cable, and inspect it again."},
	finding.CheckHooks:     {"report refused by the hooks", "Mend what the message names, then reapply or inspect it again."},

	acceptance.CheckSheetSerial:  {"serial differs from the sheet", "Compare the label with the sheet: the server is in another's place, or is not the one that was listed."},
	acceptance.CheckSheetMAC:     {"MAC of the sheet not found", "Compare the label with the sheet. If the sheet is wrong, import it again with --update."},
	acceptance.CheckSharedSerial: {"serial shared with another server", "If one server is enrolled twice, delete one node. Otherwise have the serial set."},

	health.CheckSMART:         {"failing or worn drive", replaceDrive},
	health.CheckDiskTest:      {"drive failed its test", replaceDrive},
	health.CheckMemoryErrors:  {"memory errors", "Have the module replaced."},
	health.CheckMemoryTest:    {"memory failed its test", "Have the memory checked, and the faulty module replaced."},
	health.CheckMachineChecks: {"machine checks", "Have the processors and the board checked."},
	health.CheckCPUTest:       {"processors failed their test", "Have the processors and their cooling checked."},
	health.CheckPCILinks:      {"degraded PCIe link", "Have the card reseated, or else replaced."},
	health.CheckNICs:          {"errors on a link", "Reseat or replace the cable and its optics, and check the switch port."},
	health.CheckSensors:       {"sensor out of range", "Have the part that the sensor watches checked."},
	health.CheckEventLog:      {"faults in the BMC's log", "Have the part that the log names checked."},
	health.CheckBMC:           {"BMC reports a faulty part", "Have the part checked, or replaced."},
	health.CheckUnderLoad:     {"errors under load", "Have the part checked, or replaced."},
}

var (
	neverInspected = wording{"not inspected", "Inspect it. If that fails, its timeline says why."}
	notMeasured    = wording{"not measured", "Inspect it by a method that measures this, or stop asking for it."}
)

func wordingOf(f finding.Finding) wording {
	if f.Check == finding.CheckPolicy {
		return wording{f.Part, "Mend what the policy names and inspect it again, or change the policy and reapply."}
	}
	if cause, action, isKnown := acceptance.Cause(f.Check); isKnown {
		return wording{cause, action}
	}
	return cmp.Or(wordings[f.Check], wording{cause: string(f.Check)})
}

// explain adds a finding's cause, and what to do about it.
func explain(f finding.Finding) Finding {
	w := wordingOf(f)
	// Errors on a link are nearly always the cable's.
	isOfServer := slices.Contains([]finding.Kind{finding.Hardware, finding.Firmware, finding.Health}, f.Kind) && f.Check != health.CheckNICs
	return Finding{Finding: f, Cause: w.cause, Action: w.action, ForVendor: isOfServer}
}

// WhyUnknown returns the cause of a verdict of unknown, and what to do about it.
func (n Node) WhyUnknown() (cause, action string) {
	w := notMeasured
	if slices.ContainsFunc(n.NotMeasured, func(gap finding.Gap) bool { return gap.Check == finding.CheckInspection }) {
		w = neverInspected
	}
	return w.cause, w.action
}

// Causes returns those under which the node is counted, each once.
func (n Node) Causes() (causes []Cause) {
	for _, f := range n.Findings { // The worst is first.
		if f.Accepted == nil && !slices.ContainsFunc(causes, func(c Cause) bool { return c.Cause == f.Cause }) {
			causes = append(causes, Cause{Cause: f.Cause, Kind: f.Kind, Severity: f.Severity, Action: f.Action})
		}
	}
	if n.Verdict == summary.Unknown && len(n.NotMeasured) > 0 {
		cause, action := n.WhyUnknown()
		causes = append(causes, Cause{Cause: cause, Action: action})
	}
	return causes
}

// causesOf returns failures first, and the commonest first among equals.
func causesOf(nodes []Node) []Cause {
	causes := []Cause{}
	places := map[string]int{}
	for _, n := range nodes {
		for _, own := range n.Causes() {
			place, isKnown := places[own.Cause]
			if !isKnown {
				place = len(causes)
				places[own.Cause] = place
				causes = append(causes, own)
			}
			cause := &causes[place]
			cause.Severity = min(cause.Severity, own.Severity) // "fail" sorts before "warn"
			cause.Count++
			cause.Nodes = append(cause.Nodes, n.Label())
		}
	}
	rank := map[finding.Severity]int{finding.Fail: 0, "": 1, finding.Warn: 2}
	slices.SortFunc(causes, func(a, b Cause) int {
		return cmp.Or(rank[a.Severity]-rank[b.Severity], b.Count-a.Count, cmp.Compare(a.Cause, b.Cause))
	})
	return causes
}
