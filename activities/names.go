// Package activities holds each effect that a workflow has on the world. Every one may
// run twice, takes and returns IDs rather than data, and first checks the run's row to see
// that it is still wanted. Workflows reach them through the typed functions of package call.
package activities

// The names of activities are in the histories of running workflows, and never change.
const (
	// Local activities: short steps in our database.
	Begin        = "begin"
	Check        = "check"
	Decide       = "decide"
	TimeOut      = "time-out"
	TimeOutTests = "time-out-tests"
	CheckClear   = "check-clear"
	TakeTurn     = "take-turn"
	MarkWaiting  = "mark-waiting"
	TryProcess   = "try-process"
	Warn         = "warn"
	Finish       = "finish"
	EndOperation = "end-operation"
	BeginNetwork = "begin-network"
	EndNetwork   = "end-network"

	// Regular activities: all that reaches a BMC or Ironic, or may take long.
	Boot          = "boot"
	Enroll        = "enroll"
	Process       = "process"
	PowerOff      = "power-off"
	EjectMedia    = "eject-media"
	Operate       = "operate"
	Repair        = "repair"
	Prune         = "prune"
	ForgetDeleted = "forget-deleted"
	FollowIronic  = "follow-ironic"

	// Regular activities of batches.
	AdvanceBatch   = "advance-batch"
	AbortBatch     = "abort-batch"
	StartScheduled = "start-scheduled"

	// Regular activities that reach Neutron.
	AdvanceNetwork = "advance-network"
	UndoNetwork    = "undo-network"
	RepairNetworks = "repair-networks"

	// A regular activity on the task queue for readings of BMCs.
	ReadBMC = "read-bmc"

	// Regular activities on the filter's own task queue.
	OpenFilter  = "open-filter"
	CloseFilter = "close-filter"
)
