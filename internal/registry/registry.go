// Package registry is the contract of the place where nodes and ports live: our own
// database (package builtin) or an existing Ironic (package ironic). Only the wiring in
// cmd/muster/roles knows which one a process has. Package registrytest tests both alike.
package registry

import (
	"context"

	"muster/internal/node"
	"muster/internal/node/plan"
	"muster/internal/node/summary"
	"muster/internal/run"
	"muster/internal/store"
)

// Registry is all that a registry must do. Its users declare the part that they need.
type Registry interface {
	Records
	Machines
	LocalRecords
	Starts
}

// Records reads and changes nodes and ports.
type Records interface {
	NodeFinder
	// Nodes returns a page of nodes, after the one whose UUID is the marker.
	Nodes(ctx context.Context, marker string, limit int) ([]node.Node, error)
	// NodesOf returns those of these nodes that exist, in no order.
	NodesOf(ctx context.Context, uuids []string) ([]node.Node, error)
	// Summaries returns every node's summary row as it is now, with at least its UUID, its name and these columns.
	Summaries(ctx context.Context, columns []string) ([]summary.Row, error)
	Ports(ctx context.Context, nodeUUID string) ([]node.Port, error)
	PortsByAddress(ctx context.Context, macs []string) ([]node.Port, error)
	// AllPorts returns every port, with at least its address and extra.
	AllPorts(ctx context.Context) ([]node.Port, error)

	// Enroll adds a discovered node, unless one with its UUID exists.
	Enroll(ctx context.Context, n node.Node) error
	// Apply brings n and its ports in line with a run's plan, and may be repeated. A port
	// that the registry refuses is a warning; a change to the node that it refuses is
	// fault.Invalid or fault.Conflict.
	Apply(ctx context.Context, runID string, n node.Node, p plan.Plan) (warnings []string, err error)
}

// Machines switches the machines that nodes stand for. Each write that it sends to a BMC or to
// another service, like each of Records, first passes the fence of its context (package fence).
type Machines interface {
	// CheckNotInUse returns fault.Invalid if the registry is itself at work on an inspectable node's machine.
	CheckNotInUse(n node.Node) error
	// CheckPower returns fault.Invalid if the node's BMC settings cannot work.
	CheckPower(ctx context.Context, n node.Node) error
	// PrepareBoot leaves the machine off, and set to boot from the network. Like PrepareMediaBoot,
	// it leaves the power alone if the node has disable_power_off.
	PrepareBoot(ctx context.Context, n node.Node) error
	// PrepareMediaBoot leaves the machine off, and set to boot the ISO at a URL. It returns the name of the BMC's slot.
	PrepareMediaBoot(ctx context.Context, n node.Node, url string) (slot string, err error)
	// EjectMedia ejects the ISOs with these file names, and no other. It reports whether the BMC held any.
	EjectMedia(ctx context.Context, n node.Node, files []string) (held bool, err error)
	// Boot starts a prepared machine. A repeat does not restart it.
	Boot(ctx context.Context, n node.Node) error
	// PowerOff succeeds if the machine is already off.
	PowerOff(ctx context.Context, n node.Node) error
	// Restart replaces Boot and PowerOff for a node with disable_power_off. It restarts the
	// machine without switching it off, or switches it on. A repeat restarts it again.
	Restart(ctx context.Context, n node.Node) error
}

// LocalRecords is what is worth doing only where it costs no call to another service.
// A registry that keeps its nodes elsewhere does nothing for these.
type LocalRecords interface {
	// LocalNode is Node if the node can be read from our database. Otherwise it reports false.
	LocalNode(ctx context.Context, uuid string) (n node.Node, isLocal bool, err error)
	// EnrollLocally is Enroll, if that is a write to our database.
	EnrollLocally(ctx context.Context, n node.Node) error
	// LockNode keeps the node from being deleted until the transaction ends.
	LockNode(ctx context.Context, tx *store.Store, uuid string) error
}

// Starts is the registry's part in the start of an inspection.
type Starts interface {
	// NotePendingStart records that a start request has arrived and has no run yet, if the
	// registry may poll the status meanwhile. Call remove even after an error.
	NotePendingStart(ctx context.Context, uuid string) (remove func(context.Context) error, err error)
	// PendingStart returns when such a request arrived, or 0 if there is none.
	PendingStart(ctx context.Context, uuid string) (run.Time, error)
	// NeedsInspectionNetwork reports whether Muster must attach the node to the inspection network.
	NeedsInspectionNetwork(n node.Node, manageBoot bool) bool
	// BootsByMedia reports whether the node asks for virtual media, and the registry can give it Muster's ISO.
	BootsByMedia(n node.Node) bool
}

// NodeFinder finds a node by UUID or name. There being none is fault.NotFound.
type NodeFinder interface {
	Node(ctx context.Context, ident string) (node.Node, error)
}

// UUIDOf resolves a node's name. A UUID is taken as it is, which spares Ironic a call for each poll.
func UUIDOf(ctx context.Context, nodes NodeFinder, ident string) (string, error) {
	if uuid, ok := node.ParseUUID(ident); ok {
		return uuid, nil
	}
	n, err := nodes.Node(ctx, ident)
	return n.UUID, err
}
