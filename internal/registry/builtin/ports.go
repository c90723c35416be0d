package builtin

import (
	"context"
	"errors"
	"slices"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/store"
)

// CreatePort adds a port to the node that it names.
func (r *Registry) CreatePort(ctx context.Context, p node.Port) (created node.Port, err error) {
	p.UUID, err = givenOrNewUUID(p.UUID)
	if err != nil {
		return p, err
	}
	if err := p.Validate(); err != nil {
		return p, err
	}
	err = r.Store.Atomically(ctx, func(tx *store.Store) error {
		p.NodeUUID, err = lockOwner(ctx, tx, p)
		if err != nil {
			return err
		}
		created, err = tx.AddPort(ctx, p)
		return err
	})
	return created, err
}

// lockOwner returns the UUID of the node that a port names. A wrong name is the request's fault.
func lockOwner(ctx context.Context, tx *store.Store, p node.Port) (string, error) {
	if p.NodeUUID == "" {
		return "", fault.Invalid.Errorf("a port needs node_uuid")
	}
	owner, err := tx.LockNode(ctx, p.NodeUUID)
	if errors.Is(err, fault.NotFound) {
		err = fault.Invalid.Wrap(err)
	}
	return owner.UUID, err
}

// PatchPort applies a JSON patch, all or nothing.
func (r *Registry) PatchPort(ctx context.Context, ident string, patch Patch) (patched node.Port, err error) {
	err = r.withPort(ctx, ident, func(tx *store.Store, owner node.Node, port node.Port) error {
		doc := port.Document()
		if err := patch.Apply(doc, node.PortFields); err != nil {
			return err
		}
		patched, err = node.PortFromDocument(doc)
		if err != nil {
			return err
		}
		if err := patched.Validate(); err != nil {
			return err
		}
		patched.NodeUUID, err = lockOwner(ctx, tx, patched)
		if err != nil {
			return err
		}
		if err := checkRewiring(owner, port, patched); err != nil {
			return err
		}
		patched, err = tx.SavePort(ctx, patched)
		return err
	})
	return patched, err
}

func checkRewiring(owner node.Node, before, after node.Port) error {
	rewired := before.PXEEnabled != after.PXEEnabled || before.PhysicalNetwork != after.PhysicalNetwork ||
		before.NodeUUID != after.NodeUUID || !jsondoc.Equal(before.LocalLinkConnection, after.LocalLinkConnection)
	notInUse := []node.ProvisionState{node.Enroll, node.Manageable, node.InspectWait, node.InspectFailed}
	mayBeRewired := owner.Maintenance || slices.Contains(notInUse, owner.ProvisionState)
	if owner.ProvisionState == node.Inspecting || rewired && !mayBeRewired {
		return fault.Conflict.Errorf("port %s cannot be changed so while node %s is %q", before.Address, owner.Label(), owner.ProvisionState)
	}
	return nil
}

// DeletePort removes a port.
func (r *Registry) DeletePort(ctx context.Context, ident string) error {
	return r.withPort(ctx, ident, func(tx *store.Store, _ node.Node, port node.Port) error {
		return tx.DeletePort(ctx, port.UUID)
	})
}

// withPort runs work on the port with a UUID or a name, under its node's lock.
func (r *Registry) withPort(ctx context.Context, ident string, work func(*store.Store, node.Node, node.Port) error) error {
	return r.Store.Atomically(ctx, func(tx *store.Store) error {
		port, err := tx.Port(ctx, ident)
		if err != nil {
			return err
		}
		owner, err := tx.LockNode(ctx, port.NodeUUID)
		if err != nil {
			return err
		}
		if err := tx.CheckIdle(ctx, owner.UUID); err != nil {
			return err
		}
		port, err = tx.Port(ctx, port.UUID) // again, now that nobody can change it
		if err != nil {
			return err
		}
		return work(tx, owner, port)
	})
}
