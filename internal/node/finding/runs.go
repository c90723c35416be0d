package finding

import (
	"fmt"

	"muster/internal/run"
)

// The checks that the course of a run makes.
const (
	CheckBMCAccess  Check = "bmc_access"
	CheckNoReport   Check = "no_report"
	CheckHooks      Check = "hooks"
	CheckPolicy     Check = "policy"
	CheckInspection Check = "inspection" // only ever a gap
)

// maxText bounds an error or a policy's message, which may quote a machine.
const maxText = 500

func short(text string) string { return fmt.Sprintf("%.*s", maxText, text) }

// OfPolicy is the finding of a policy's or a rule's fail or warn.
func OfPolicy(origin string, severity Severity, message string) Finding {
	return Finding{Kind: Policy, Severity: severity, Check: CheckPolicy, Part: origin, Found: short(message), Summary: "says: " + short(message)}
}

// OfHooks is the finding of a report that the hooks refused.
func OfHooks(failure string) Finding {
	return Finding{Kind: Policy, Severity: Fail, Check: CheckHooks, Part: "the report", Found: short(failure), Summary: "was refused: " + short(failure)}
}

// DisprovedBy returns an empty group for each origin whose findings a run has disproved by getting its report.
func DisprovedBy(r run.Run) Groups {
	cleared := Groups{Processing(r.Source()): {}}
	if r.Kind != run.Reapply {
		cleared[Reporting(r.Source())] = Group{}
	}
	if r.UsedBMC() {
		cleared[BMCAccess] = Group{}
	}
	return cleared
}

// AfterError returns the record with what follows from a run's error.
// A fault of our own, or of Neutron, is not held against the machine: it only leaves it unknown.
func (r Record) AfterError(of run.Run) Record {
	groups := Groups{}
	if of.UsedBMC() {
		groups[BMCAccess] = Group{}
	}
	// addGap keeps an origin's findings, as this run has not disproved them.
	addGap := func(origin Origin) {
		groups[origin] = Group{Findings: r.Groups[origin].Findings, NotMeasured: []Gap{{Check: CheckInspection, Reason: short(of.Error)}}}
	}
	switch {
	case of.FailedAtBMC():
		groups[BMCAccess] = Group{Findings: []Finding{{
			Kind: BMC, Severity: Fail, Check: CheckBMCAccess, Part: "the BMC",
			Expected: "a BMC that can be used", Found: short(of.Error), Summary: "failed: " + short(of.Error),
		}}}
	case of.Outcome == run.TimedOut:
		groups[Reporting(of.Source())] = Group{Findings: []Finding{{
			Kind: NoReport, Severity: Fail, Check: CheckNoReport, Part: "the server",
			Expected: "a report", Found: "none", Summary: "did not report: " + short(of.Error),
		}}}
	case of.Outcome == run.Failed:
		addGap(Reporting(of.Source()))
	case of.Outcome == run.Reported && !of.Applied && len(r.Groups[Processing(of.Source())].Findings) == 0: // The hooks' refusal is its own finding.
		addGap(Processing(of.Source()))
	}
	return r.With(groups)
}
