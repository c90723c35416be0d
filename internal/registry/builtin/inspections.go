package builtin

import (
	"context"

	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/store"
)

// LocalNode implements registry.LocalRecords: every node is in our database.
func (r *Registry) LocalNode(ctx context.Context, uuid string) (n node.Node, isLocal bool, err error) {
	n, err = r.Node(ctx, uuid)
	return n, true, err
}

// EnrollLocally implements registry.LocalRecords.
func (r *Registry) EnrollLocally(ctx context.Context, n node.Node) error { return r.Enroll(ctx, n) }

// LockNode implements registry.LocalRecords.
func (r *Registry) LockNode(ctx context.Context, tx *store.Store, uuid string) error {
	_, err := tx.LockNode(ctx, uuid)
	return err
}

// NotePendingStart records nothing, as this registry never polls a status.
func (r *Registry) NotePendingStart(context.Context, string) (remove func(context.Context) error, err error) {
	return func(context.Context) error { return nil }, nil
}

// PendingStart implements registry.Starts.
func (r *Registry) PendingStart(context.Context, string) (run.Time, error) { return 0, nil }

// NeedsInspectionNetwork is true of a node whose switch ports Neutron sets, unless the
// run only listens to a machine in service.
func (r *Registry) NeedsInspectionNetwork(n node.Node, manageBoot bool) bool {
	onlyListens := !manageBoot && n.ProvisionState.InService()
	return n.NetworkInterface == node.NeutronInterface && !onlyListens
}

// CheckNotInUse finds nothing, as a run waits for this registry's own operations.
func (r *Registry) CheckNotInUse(node.Node) error { return nil }
