// Package finding says what is wrong with a node, whichever check found it, and what verdict follows.
package finding

// Kind is what a finding is about.
type Kind string

// The kinds. The values are public.
const (
	Hardware Kind = "hardware"  // a part is missing, extra or not as ordered
	Firmware Kind = "firmware"  // a version is too old
	Cabling  Kind = "cabling"   // a cable is not as planned
	Health   Kind = "health"    // a part does not work as it should
	Policy   Kind = "policy"    // a policy or a hook objects
	BMC      Kind = "bmc"       // the BMC could not be used
	NoReport Kind = "no_report" // the machine was booted and never reported
)

// Severity is how bad a finding is.
type Severity string

// The severities.
const (
	Warn Severity = "warn"
	Fail Severity = "fail"
)

// Check names one way of measuring. Reports count findings by it.
type Check string

// Finding is one thing that is wrong with a node. It does not change a run's state.
type Finding struct {
	// ID is the same for as long as the same is found. Mark sets it, and Accepted.
	ID       string   `json:"id,omitempty"`
	Kind     Kind     `json:"kind"`
	Severity Severity `json:"severity"`
	Check    Check    `json:"check"`
	Part     string   `json:"part"`
	Slot     string   `json:"slot,omitempty"`
	Serial   string   `json:"serial,omitempty"`       // of the part
	Path     string   `json:"redfish_path,omitempty"` // of a part that a BMC names
	Expected string   `json:"expected"`
	Found    string   `json:"found"`
	Summary  string   `json:"summary"`
	// OtherNode is the name of the node that it also concerns, such as the one whose switch port a cable is in.
	OtherNode string      `json:"other_node,omitempty"`
	Accepted  *Acceptance `json:"accepted,omitempty"`
}

// Gap is something that was not measured.
type Gap struct {
	Check  Check  `json:"check"`
	Part   string `json:"part,omitempty"` // empty if the whole check is missing
	Reason string `json:"reason"`
}

// Subject names what was not measured.
func (g Gap) Subject() string {
	if g.Part == "" {
		return string(g.Check)
	}
	return string(g.Check) + " of " + g.Part
}
