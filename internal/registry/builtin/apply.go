package builtin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"muster/internal/node"
	"muster/internal/node/plan"
	"muster/internal/platform/fault"
	"muster/internal/store"
)

// Apply carries out a run's plan in one transaction. Seen is the node as the caller last read it.
func (r *Registry) Apply(ctx context.Context, runID string, seen node.Node, p plan.Plan) (warnings []string, err error) {
	err = r.Store.Atomically(ctx, func(tx *store.Store) error {
		due, err := tx.CheckApplying(ctx, runID)
		if err != nil {
			return err
		}
		if !due {
			return nil // The plan has been applied, or the node has a later run.
		}
		if err := applyToNode(ctx, tx, seen, p); err != nil {
			return err
		}
		warnings, err = applyToPorts(ctx, tx, seen.UUID, p)
		return err
	})
	return warnings, err
}

func applyToNode(ctx context.Context, tx *store.Store, seen node.Node, p plan.Plan) error {
	_, err := tx.UpdateNode(ctx, seen.UUID, func(n *node.Node) error {
		if seen.ProvisionState.Inspectable() && !n.ProvisionState.Inspectable() {
			return fault.Locked.Errorf("node %s became %q during processing", n.Label(), n.ProvisionState)
		}
		edited, err := p.Edit(*n)
		if err != nil {
			return fault.Invalid.Wrap(err)
		}
		*n = edited
		return validate(edited)
	})
	return err
}

func applyToPorts(ctx context.Context, tx *store.Store, nodeUUID string, p plan.Plan) (warnings []string, err error) {
	ports, err := tx.PortsOf(ctx, nodeUUID)
	if err != nil {
		return nil, err
	}
	for _, port := range ports {
		if err := applyToPort(ctx, tx, port, p); err != nil {
			return nil, err
		}
	}
	for _, port := range p.AddPorts {
		if slices.ContainsFunc(ports, func(own node.Port) bool { return own.Address == port.Address }) {
			continue
		}
		port.UUID = uuid.NewString()
		port.NodeUUID = nodeUUID
		_, err := tx.AddPort(ctx, port)
		if errors.Is(err, fault.Conflict) {
			warnings = append(warnings, fmt.Sprintf("no port was created: %s", err))
		} else if err != nil {
			return nil, err
		}
	}
	return warnings, nil
}

// applyToPort deletes or edits an existing port, if the plan says so.
func applyToPort(ctx context.Context, tx *store.Store, port node.Port, p plan.Plan) error {
	if slices.ContainsFunc(p.DeletePorts, func(unwanted node.Port) bool { return unwanted.UUID == port.UUID }) {
		return tx.DeletePort(ctx, port.UUID)
	}
	i := slices.IndexFunc(p.UpdatePorts, func(edit plan.PortEdit) bool { return edit.UUID == port.UUID })
	if i < 0 {
		return nil
	}
	edited, err := p.UpdatePorts[i].Edit(port)
	if err != nil {
		return err
	}
	_, err = tx.SavePort(ctx, edited)
	return err
}
