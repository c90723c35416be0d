package builtin

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"muster/internal/importers/nodefile"
	"muster/internal/network"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/store"
)

// CreateNode enrols a node. It gets a UUID if it has none, and starts in enroll unless it has a state.
func (r *Registry) CreateNode(ctx context.Context, n node.Node) (node.Node, error) {
	var err error
	n.UUID, err = givenOrNewUUID(n.UUID)
	if err != nil {
		return n, err
	}
	if n.ProvisionState == "" {
		n.ProvisionState = node.Enroll
	}
	if err := validate(n); err != nil {
		return n, err
	}
	return r.Store.AddNode(ctx, n)
}

// CreateRelatedNode is CreateNode that also checks the node's parent and instance. A file of nodes
// is not held to that, as it may list a child before its parent.
func (r *Registry) CreateRelatedNode(ctx context.Context, n node.Node) (created node.Node, err error) {
	err = r.Store.Atomically(ctx, func(tx *store.Store) error {
		related := n.Clone()
		if err := settleRelations(ctx, tx, node.Node{}, &related); err != nil {
			return err
		}
		inTx := Registry{Store: tx}
		created, err = inTx.CreateNode(ctx, related)
		return err
	})
	return created, err
}

// CreateMachine enrols a node with its ports, all or nothing.
func (r *Registry) CreateMachine(ctx context.Context, n node.Node, ports []node.Port) (created node.Node, err error) {
	if len(ports) > nodefile.MaxPorts {
		return created, fault.Invalid.Wrap(nodefile.ErrTooManyPorts)
	}
	err = r.Store.Atomically(ctx, func(tx *store.Store) error {
		inTx := Registry{Store: tx}
		created, err = inTx.CreateNode(ctx, n)
		if err != nil {
			return err
		}
		for _, port := range ports {
			port.NodeUUID = created.UUID
			if _, err := inTx.CreatePort(ctx, port); err != nil {
				return err
			}
		}
		return nil
	})
	return created, err
}

func givenOrNewUUID(given string) (string, error) {
	if given == "" {
		return uuid.NewString(), nil
	}
	id, ok := node.ParseUUID(given)
	if !ok {
		return "", fault.Invalid.Errorf("uuid %.64q is not a UUID", given)
	}
	return id, nil
}

// EditNode changes a node's writable fields and its traits, all or nothing.
func (r *Registry) EditNode(ctx context.Context, ident string, edit func(*node.Node) error) (node.Node, error) {
	return r.update(ctx, ident, func(tx *store.Store, n *node.Node) error {
		if n.ProvisionState == node.Inspecting {
			return fault.Conflict.Errorf("node %s cannot be updated while it is inspecting; try again shortly", n.Label())
		}
		before := n.Clone()
		if err := edit(n); err != nil {
			return err
		}
		if !slices.Equal(before.Traits, n.Traits) {
			if err := setTraits(n, n.Traits); err != nil {
				return err
			}
		}
		if err := validate(*n); err != nil {
			return err
		}
		return settleRelations(ctx, tx, before, n)
	})
}

// PatchNode applies a JSON patch, all or nothing.
func (r *Registry) PatchNode(ctx context.Context, ident string, patch Patch) (node.Node, error) {
	return r.EditNode(ctx, ident, func(n *node.Node) error {
		doc := n.Document()
		if err := patch.Apply(doc, node.Fields); err != nil {
			return err
		}
		patched, err := node.FromDocument(doc)
		if err != nil {
			return err
		}
		if !patched.Maintenance {
			patched.MaintenanceReason = ""
		}
		for _, flag := range []string{"protected", "retired"} {
			if n.Other[flag] == true && patched.Other[flag] != true {
				delete(patched.Other, flag+"_reason")
			}
		}
		*n = patched
		return nil
	})
}

// SetMaintenance puts a node in maintenance, or takes it out.
func (r *Registry) SetMaintenance(ctx context.Context, ident string, on bool, reason string) error {
	_, err := r.Store.UpdateNode(ctx, ident, func(n *node.Node) error {
		n.Maintenance = on
		n.MaintenanceReason = reason
		return nil
	})
	return err
}

// maxTraits is Ironic's limit, which is Placement's.
const maxTraits = 50

// EditTraits replaces a node's traits by what edit makes of them.
func (r *Registry) EditTraits(ctx context.Context, ident string, edit func([]string) ([]string, error)) error {
	_, err := r.update(ctx, ident, func(_ *store.Store, n *node.Node) error {
		traits, err := edit(n.Traits)
		if err != nil {
			return err
		}
		return setTraits(n, traits)
	})
	return err
}

func setTraits(n *node.Node, traits []string) error {
	n.Traits = slices.Compact(slices.Sorted(slices.Values(traits)))
	if len(n.Traits) > maxTraits {
		return fault.Invalid.Errorf("a node can have at most %d traits", maxTraits)
	}
	return n.Validate()
}

// checkUnprotected keeps a protected node from being deleted or taken out of service.
func checkUnprotected(n node.Node) error {
	if n.Other["protected"] == true {
		return fault.Forbidden.Errorf("node %s is protected; unset protected first", n.Label())
	}
	return nil
}

func checkDeletable(n node.Node) error {
	if err := checkUnprotected(n); err != nil {
		return err
	}
	switch {
	case n.Maintenance:
		return nil
	case n.InstanceUUID != "":
		return fault.Conflict.Errorf("node %s has an instance; put it in maintenance to delete it", n.Label())
	case !slices.Contains([]node.ProvisionState{node.Enroll, node.Manageable, node.Available}, n.ProvisionState):
		return fault.Conflict.Errorf("node %s is %q; make it manageable, or put it in maintenance, to delete it", n.Label(), n.ProvisionState)
	}
	return nil
}

// settleWait is how long a deletion waits for the machine to be powered off. After
// that it answers that the node is locked, and the caller tries again.
const settleWait = 20 * time.Second

// DeleteNode aborts and settles the node's inspection, then removes the node, its ports and its data.
func (r *Registry) DeleteNode(ctx context.Context, ident string) error {
	n, err := r.Store.Node(ctx, ident)
	if err != nil {
		return err
	}
	if err := checkDeletable(n); err != nil {
		return err
	}
	if _, err := r.Inspections.AbortAndSettle(ctx, n.UUID, settleWait); err != nil {
		return err
	}
	return r.Store.Atomically(ctx, func(tx *store.Store) error {
		n, err := tx.LockNode(ctx, n.UUID)
		if err != nil {
			return err
		}
		if err := checkDeletable(n); err != nil {
			return err
		}
		if err := tx.CheckIdle(ctx, n.UUID); err != nil {
			return err
		}
		if err := network.CheckDeletable(ctx, tx, n); err != nil {
			return err
		}
		return tx.DeleteNode(ctx, n.UUID)
	})
}
