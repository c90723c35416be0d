package run

import (
	"fmt"

	"go.temporal.io/sdk/temporal"
)

// These names are in the histories of running workflows, and never change.
const (
	TaskQueue   = "muster"
	FilterQueue = "muster-pxe-filter" // polled only by the filter's leader

	InspectWorkflow = "inspect"

	// A signal only wakes the workflow. What happened is in the run's row.
	SignalContinue = "continue"
	SignalAbort    = "abort"
)

// The search attributes by which an operator finds a run in the Temporal UI.
var (
	NodeAttribute  = temporal.NewSearchAttributeKeyKeyword("MusterNode")
	StateAttribute = temporal.NewSearchAttributeKeyKeyword("MusterState")
)

// Texts that clients compare.
const (
	AbortedText = "Canceled by operator"
	TimeoutText = "Introspection timeout"
)

// Request is the input of the workflow and of its activities. It carries IDs only.
type Request struct {
	Run  string `json:"run"`
	Node string `json:"node"`
}

// WorkflowID names a run's workflow.
func WorkflowID(run Run) string {
	return fmt.Sprintf("%s/%s/%s", InspectWorkflow, run.NodeUUID, run.ID)
}

// OperationID names an operation's workflow.
func OperationID(op Operation) string {
	return fmt.Sprintf("%s/%s/%s", op.Workflow, op.NodeUUID, op.ID)
}
