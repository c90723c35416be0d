package ironic

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"muster/internal/node"
	"muster/internal/node/plan"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// changePorts goes on past a port that Ironic refuses, and returns a warning for each.
func (a application) changePorts(ctx context.Context) (warnings []string, err error) {
	tolerate := func(address, verb string, err error) error {
		if isRefusal(err) {
			warnings = append(warnings, fmt.Sprintf("port %s was not %s: %s", address, verb, err))
			return nil
		}
		if errors.Is(err, fault.NotFound) {
			return nil // Someone has deleted it, or an earlier attempt has.
		}
		return err
	}
	for _, port := range a.plan.DeletePorts {
		if err := tolerate(port.Address, "deleted", a.write(ctx, http.MethodDelete, "ports/"+port.UUID, nil)); err != nil {
			return nil, err
		}
	}
	for _, edit := range a.plan.UpdatePorts {
		if err := tolerate(edit.Address, "updated", a.updatePort(ctx, edit)); err != nil {
			return nil, err
		}
	}
	for _, port := range a.plan.AddPorts {
		if err := tolerate(port.Address, "created", a.addPort(ctx, port)); err != nil {
			return nil, err
		}
	}
	return warnings, nil
}

func (a application) updatePort(ctx context.Context, edit plan.PortEdit) error {
	changes := edit.Changes
	// Only a removal fails when it is repeated, so only that is worth reading the port for.
	if slices.ContainsFunc(changes, func(c plan.Change) bool { return c.Remove }) {
		var doc jsondoc.Object
		if err := a.api.read(ctx, request{path: "ports/" + edit.UUID, into: &doc}); err != nil {
			return err
		}
		changes = plan.Rebase(doc, changes)
		if len(changes) == 0 {
			return nil
		}
	}
	return a.write(ctx, http.MethodPatch, "ports/"+edit.UUID, patchOf(changes))
}

func (a application) addPort(ctx context.Context, port node.Port) error {
	body := jsondoc.Object{"node_uuid": a.node.UUID, "address": port.Address, "pxe_enabled": port.PXEEnabled, "extra": jsondoc.CloneObject(port.Extra)}
	if len(port.LocalLinkConnection) > 0 {
		body["local_link_connection"] = port.LocalLinkConnection
	}
	if port.PhysicalNetwork != "" {
		body["physical_network"] = port.PhysicalNetwork
	}
	refusal := a.write(ctx, http.MethodPost, "ports", body)
	if !errors.Is(refusal, fault.Conflict) {
		return refusal
	}
	holders, err := a.PortsByAddress(ctx, []string{port.Address})
	switch {
	case err != nil:
		return err
	case len(holders) == 0:
		return refusal
	case holders[0].NodeUUID != a.node.UUID:
		return fault.Conflict.Errorf("node %s has a port with that address", holders[0].NodeUUID)
	}
	return nil // an earlier attempt made it
}
