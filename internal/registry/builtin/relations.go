package builtin

import (
	"context"
	"errors"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/store"
)

// settleRelations checks what a change makes a node say of other nodes, and turns a parent's name into its UUID.
// What has not changed is not checked, so that a node which the previous release stored can still be edited.
func settleRelations(ctx context.Context, tx *store.Store, before node.Node, after *node.Node) error {
	if after.InstanceUUID != "" && after.InstanceUUID != before.InstanceUUID {
		if err := tx.ClaimInstance(ctx, *after); err != nil {
			return err
		}
	}
	ident := after.Text("parent_node")
	if ident == "" || ident == before.Text("parent_node") {
		return nil
	}
	parent, err := tx.Node(ctx, ident)
	if errors.Is(err, fault.NotFound) {
		return fault.Invalid.Errorf("parent_node %q is not a node; create the parent first", ident)
	}
	if err != nil {
		return err
	}
	if parent.UUID == after.UUID {
		return fault.Invalid.Errorf("node %s cannot be its own parent_node", after.Label())
	}
	after.Other["parent_node"] = parent.UUID
	return nil
}
