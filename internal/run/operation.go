package run

// Operation is background work on a node of the built-in registry, such as a power
// change. A node has one at a time, and is locked meanwhile.
type Operation struct {
	ID        string `db:"id" json:"id"`
	NodeUUID  string `db:"node_uuid" json:"node"`
	Workflow  string `db:"workflow" json:"workflow"`
	Argument  string `db:"argument" json:"argument,omitempty"`
	Delivered bool   `db:"delivered" json:"-"` // Temporal has its workflow
}

// The arguments of the two network operations that are part of an inspection.
const (
	AddInspectionNetwork    = "add_inspection_network"
	RemoveInspectionNetwork = "remove_inspection_network"
)
