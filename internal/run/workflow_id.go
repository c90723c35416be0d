package run

import "github.com/google/uuid"

// A workflow's ID is derived from its row, and must never change. The first release derives a run's
// from the node's UUID. So a run's own ID says which form it has, by its version as a UUID.
const namedVersion = 8 // which RFC 9562 leaves to applications

// NewNamedID returns a random ID for a run whose workflow is to be named after its node.
// No process of the first release may be running, as it would not find that workflow.
func NewNamedID() string {
	id := uuid.New()
	id[6] = id[6]&0x0f | namedVersion<<4
	return id.String()
}

// maxNameInID keeps an ID within the 255 characters that Temporal's databases hold.
const maxNameInID = 200

// WorkflowID names the run's workflow. The row keeps the name that the node had at the start, so a rename changes nothing.
func (r Run) WorkflowID() string {
	id, err := uuid.Parse(r.ID)
	if err != nil || id.Version() != namedVersion {
		return workflowID(InspectWorkflow, r.NodeUUID, r.ID)
	}
	return workflowID(InspectWorkflow, Shorten(r.Label(), maxNameInID), r.ID)
}

// WorkflowID names the operation's workflow.
func (op Operation) WorkflowID() string { return workflowID(op.Workflow, op.NodeUUID, op.ID) }

func workflowID(workflow, node, id string) string { return workflow + "/" + node + "/" + id }
