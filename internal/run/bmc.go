package run

import (
	"slices"
	"strings"
)

// The steps that use a machine's BMC, as a run's error names them after "could not".
const (
	ActionBoot     = "boot the node"
	ActionReadBMC  = "read the BMC"
	ActionPowerOff = "power the node off"
)

// How the error of such a step ends if the BMC was not at fault.
const (
	NoWorkerText  = "no worker completed the step in time"
	LeftAloneText = "so it is left as it is"
)

// UsedBMC reports whether the run has shown that its machine's BMC works.
func (r Run) UsedBMC() bool {
	if r.Kind == OutOfBand {
		return r.Outcome == Reported
	}
	return r.Kind == Inspection && r.ManageBoot && (r.WaitingAt != 0 || r.BootedAt != 0 && r.Outcome == Reported)
}

// FailedAtBMC reports whether the run's error is that of a step on the BMC. The table of runs can get no
// column for the step, as the first release reads it with SELECT *.
func (r Run) FailedAtBMC() bool {
	isStep := func(action string) bool { return strings.HasPrefix(r.Error, "could not "+action+": ") }
	endsWith := func(text string) bool { return strings.HasSuffix(r.Error, text) }
	return slices.ContainsFunc([]string{ActionBoot, ActionReadBMC, ActionPowerOff}, isStep) && !endsWith(NoWorkerText) && !endsWith(LeftAloneText)
}
