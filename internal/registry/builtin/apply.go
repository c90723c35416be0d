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
		if due, err := tx.CheckApplying(ctx, runID); err != nil || !due {
			return err
		}
		_, err := tx.UpdateNode(ctx, seen.UUID, func(n *node.Node) (err error) {
			if seen.ProvisionState.Inspectable() && !n.ProvisionState.Inspectable() {
				return fault.Locked.Errorf("node %s became %q during processing", n.Label(), n.ProvisionState)
			}
			if *n, err = p.Edit(*n); err != nil {
				return fault.Invalid.Wrap(err)
			}
			return validate(*n)
		})
		if err == nil {
			warnings, err = applyPorts(ctx, tx, seen.UUID, p)
		}
		return err
	})
	return warnings, err
}

func applyPorts(ctx context.Context, tx *store.Store, nodeUUID string, p plan.Plan) (warnings []string, err error) {
	ports, err := tx.PortsOf(ctx, nodeUUID)
	if err != nil {
		return nil, err
	}
	for _, port := range ports {
		if slices.ContainsFunc(p.DeletePorts, func(doomed node.Port) bool { return doomed.UUID == port.UUID }) {
			err = tx.DeletePort(ctx, port.UUID)
		} else if i := slices.IndexFunc(p.UpdatePorts, func(e plan.PortEdit) bool { return e.UUID == port.UUID }); i >= 0 {
			if port, err = p.UpdatePorts[i].Edit(port); err == nil {
				_, err = tx.SavePort(ctx, port)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	for _, port := range p.AddPorts {
		if slices.ContainsFunc(ports, func(own node.Port) bool { return own.Address == port.Address }) {
			continue
		}
		port.UUID, port.NodeUUID = uuid.NewString(), nodeUUID
		if _, err := tx.AddPort(ctx, port); errors.Is(err, fault.Conflict) {
			warnings = append(warnings, fmt.Sprintf("no port was created: %s", err))
		} else if err != nil {
			return nil, err
		}
	}
	return warnings, nil
}
