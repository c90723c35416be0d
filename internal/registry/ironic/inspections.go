package ironic

import (
	"context"
	"time"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// LocalNode reports false, as every node is in Ironic.
func (r *Registry) LocalNode(context.Context, string) (n node.Node, isLocal bool, err error) {
	return node.Node{}, false, nil
}

// EnrollLocally does nothing, and leaves the enrolment to the workflow.
func (r *Registry) EnrollLocally(context.Context, node.Node) error { return nil }

// LockNode does nothing, as our transactions cannot hold Ironic back.
func (r *Registry) LockNode(context.Context, *store.Store, string) error { return nil }

// NeedsInspectionNetwork is never true, as Ironic attaches its own nodes.
func (r *Registry) NeedsInspectionNetwork(node.Node, bool) bool { return false }

// pendingStartLife is longer than any start request takes. An older record is of a process that died.
const pendingStartLife = 2 * time.Minute

// NotePendingStart implements registry.Starts.
//
// Ironic polls a node's status while its own start request is still under way, and would
// take an earlier run's end for the new one's. A start must read the node from Ironic
// before it can commit a run, which is slow in a burst. So it is noted first.
func (r *Registry) NotePendingStart(ctx context.Context, uuid string) (remove func(context.Context) error, err error) {
	at := run.Now()
	remove = func(ctx context.Context) error {
		return r.store.RemovePendingStart(ctx, uuid, at, at.Add(-pendingStartLife))
	}
	return remove, r.store.AddPendingStart(ctx, uuid, at)
}

// PendingStart implements registry.Starts.
func (r *Registry) PendingStart(ctx context.Context, uuid string) (run.Time, error) {
	return r.store.PendingStart(ctx, uuid, run.Now().Add(-pendingStartLife))
}

// CheckNotInUse refuses a node that Ironic is inspecting without us, as with its agent or redfish interface.
func (r *Registry) CheckNotInUse(n node.Node) error {
	beingInspected := n.ProvisionState == node.Inspecting || n.ProvisionState == node.InspectWait
	by := n.Text("inspect_interface")
	if !beingInspected || by == "inspector" {
		return nil
	}
	return fault.Invalid.Errorf("Ironic is inspecting node %s itself, with inspect_interface=%s; wait for that to end, or abort it in Ironic", n.Label(), by)
}
