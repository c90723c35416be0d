// Package run is the model of an inspection: its states, outcomes, events and
// transitions, and its names in Temporal. It imports no other part of Muster.
package run

import (
	"cmp"

	"github.com/google/uuid"
)

// State is a run's state, as the introspection API shows it.
type State string

// The states of a run.
const (
	Starting   State = "starting"
	Waiting    State = "waiting"
	Processing State = "processing"
	Enrolling  State = "enrolling"
	Reapplying State = "reapplying"
	Aborting   State = "aborting"
	Finished   State = "finished"
	Errored    State = "error"
)

// States lists every state.
var States = []State{Starting, Waiting, Processing, Enrolling, Reapplying, Aborting, Finished, Errored}

// Outcome is what ended a run's wait for its report. A run that has one is "decided".
// Several outcomes can race, and the first one written wins.
type Outcome string

// The outcomes.
const (
	Undecided  Outcome = ""
	Reported   Outcome = "reported"
	Aborted    Outcome = "aborted"
	TimedOut   Outcome = "timed out"
	Superseded Outcome = "superseded"
	Failed     Outcome = "failed"
)

// Kind says how a run began.
type Kind string

// The kinds of run. Only the first involves a boot.
const (
	Inspection Kind = "inspection" // somebody started it
	Discovery  Kind = "discovery"  // an unknown machine reported
	Reapply    Kind = "reapply"    // a stored report is processed again
	InService  Kind = "in-service" // it only listens to a machine in service
	OutOfBand  Kind = "bmc"        // it only reads the machine's BMC

	Followed    Kind = "followed"     // Ironic inspected the node by itself, with a ramdisk
	FollowedBMC Kind = "followed-bmc" // Ironic read the node's BMC by itself
)

// Run is one inspection of one node.
type Run struct {
	ID       string  `db:"id"`
	NodeUUID string  `db:"node_uuid"`
	NodeName string  `db:"node_name"`
	Kind     Kind    `db:"kind"`
	Latest   bool    `db:"latest"` // no later run of this node exists
	State    State   `db:"state"`
	Outcome  Outcome `db:"outcome"`
	Error    string  `db:"error"` // known with the outcome, shown once the run has finished

	ManageBoot bool `db:"manage_boot"` // Muster switches the machine, not the caller
	ByVerb     bool `db:"by_verb"`     // begun by the provision verb inspect, so the node's provision state follows the run
	LeftOn     bool `db:"left_on"`     // a run that this one replaced had booted the machine

	StartedAt  Time `db:"started_at"`
	BootedAt   Time `db:"booted_at"` // committed before power-on, so that a retry does not reboot
	WaitingAt  Time `db:"waiting_at"`
	Deadline   Time `db:"deadline"`
	ReportedAt Time `db:"reported_at"`
	FinishedAt Time `db:"finished_at"`

	ReportID     string `db:"report_id"`
	ReportDigest string `db:"report_digest"`
	DiscoveryKey string `db:"discovery_key"` // one machine is discovered once

	Processed   bool `db:"processed"`    // the hooks passed and their data is stored
	Applied     bool `db:"applied"`      // the plan has reached the registry
	Accepted    bool `db:"accepted"`     // and no policy failed the node
	CurrentData bool `db:"current_data"` // the node's last accepted run, of either source

	// Version rises with each change that the run's workflow must be told of.
	// DeliveredVersion is the last one that the outbox has passed on to Temporal.
	Version          int `db:"news"`
	DeliveredVersion int `db:"delivered"`
}

// New returns a run that begins now.
func New(nodeUUID, nodeName string, kind Kind, state State) Run {
	return Run{ID: uuid.NewString(), NodeUUID: nodeUUID, NodeName: nodeName, Kind: kind, State: state, StartedAt: Now()}
}

// Exists is false for the zero Run, which stands for "never inspected".
func (r Run) Exists() bool { return r.ID != "" }

// Open reports whether the run has yet to finish.
func (r Run) Open() bool { return r.FinishedAt == 0 }

// Decided reports whether the run's wait has ended.
func (r Run) Decided() bool { return r.Outcome != Undecided }

// Undelivered reports whether the run has a change that Temporal has not been told of.
func (r Run) Undelivered() bool { return r.Version > r.DeliveredVersion }

// Change names one version of a run.
type Change struct {
	RunID   string `db:"id"`
	Version int    `db:"news"`
}

// IsFirst reports whether the change is the run's beginning.
func (c Change) IsFirst() bool { return c.Version == 1 }

// Label is the node's name when the run began, or else its UUID.
func (r Run) Label() string { return cmp.Or(r.NodeName, r.NodeUUID) }

// ProcessingSince is when a run that has its report could begin to process it. A reapply's report is older than the run.
func (r Run) ProcessingSince() Time { return max(r.StartedAt, r.ReportedAt) }

// OwesPowerOff reports whether this run must see that the machine is off when it ends.
func (r Run) OwesPowerOff() bool {
	return r.LeftOn || r.ManageBoot && (r.BootedAt != 0 || r.Outcome == Reported)
}

// FailsNode reports whether the run has ended in an error that was nobody's wish.
func (r Run) FailsNode() bool {
	return r.State == Errored && r.Outcome != Aborted && r.Outcome != Superseded
}

// Texts that ironic-inspector's clients compare.
const (
	AbortedText = "Canceled by operator"
	TimeoutText = "Introspection timeout"
)
