package run

// The names in this file are in the histories of running workflows, and never change.

// The task queues.
const (
	TaskQueue   = "muster"
	FilterQueue = "muster-pxe-filter" // polled only by the host that serves DHCP
	BMCQueue    = "muster-bmc"        // for readings of BMCs, which can be slow and must not hold up other steps
)

// The workflows.
const (
	InspectWorkflow        = "inspect"
	PowerWorkflow          = "power"
	VerifyWorkflow         = "verify"
	NetworkWorkflow        = "network"
	UpkeepWorkflow         = "upkeep" // started by Schedules
	BatchWorkflow          = "batch"
	ScheduledBatchWorkflow = "scheduled-batch" // started by an operator's Schedule
)

// A signal only wakes a workflow, which then reads from the database what happened.
const (
	SignalContinue     = "continue"
	SignalAbort        = "abort"
	SignalNetworkEvent = "network-event"
)

// The keyword search attributes by which an operator finds a run in the Temporal UI.
const (
	NodeAttribute  = "MusterNode"
	StateAttribute = "MusterState"
	RackAttribute  = "MusterRack"
	BatchAttribute = "MusterBatch"
)

// Labels are the values of those attributes that a run's row lacks, as they were at its start.
type Labels struct {
	Rack    string `db:"rack"`
	BatchID string `db:"batch_id"`
}

// Request is the input of the inspect workflow and of its activities. It carries IDs only.
type Request struct {
	Run  string `json:"run"`
	Node string `json:"node"`
}

// Request returns the input of the run's workflow.
func (r Run) Request() Request { return Request{Run: r.ID, Node: r.NodeUUID} }
