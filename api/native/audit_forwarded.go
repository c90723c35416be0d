package native

import (
	"context"

	"muster/internal/node"
	"muster/internal/node/audit"
)

// AuditedIronic is a NodeOperator that records in the audit trail what it passes on to Ironic.
// It reads the node first, to name it and to say what changes.
type AuditedIronic struct {
	// Ironic is not embedded, so that a new verb does not compile until it is recorded.
	Ironic NodeOperator
	Store  interface {
		AuditOutside(ctx context.Context, changed audit.Node, send func() error) error
	}
}

// Node implements NodeOperator.
func (a AuditedIronic) Node(ctx context.Context, ident string) (node.Node, error) {
	return a.Ironic.Node(ctx, ident)
}

// EditNode implements NodeOperator.
func (a AuditedIronic) EditNode(ctx context.Context, ident string, edit func(*node.Node) error) (node.Node, error) {
	var edited node.Node
	describe := func(n node.Node) (string, error) {
		edited = n.Clone()
		err := edit(&edited)
		return audit.Differences(audit.NodeFields(n), audit.NodeFields(edited)), err
	}
	err := a.forward(ctx, ident, describe, func(uuid string) (err error) {
		edited, err = a.Ironic.EditNode(ctx, uuid, edit)
		return err
	})
	return edited, err
}

// SetMaintenance implements NodeOperator.
func (a AuditedIronic) SetMaintenance(ctx context.Context, ident string, on bool, reason string) error {
	describe := func(n node.Node) (string, error) {
		before := audit.NodeFields(n)
		n.Maintenance = on
		n.MaintenanceReason = reason
		return audit.Differences(before, audit.NodeFields(n)), nil
	}
	return a.forward(ctx, ident, describe, func(uuid string) error { return a.Ironic.SetMaintenance(ctx, uuid, on, reason) })
}

// RequestPowerIf implements NodeOperator.
func (a AuditedIronic) RequestPowerIf(ctx context.Context, ident string, target node.PowerState, check func(node.Node) error) error {
	describe := func(n node.Node) (string, error) { return string(target) + " requested", check(n) }
	return a.forward(ctx, ident, describe, func(uuid string) error { return a.Ironic.RequestPowerIf(ctx, uuid, target, check) })
}

// ProvisionIf implements NodeOperator.
func (a AuditedIronic) ProvisionIf(ctx context.Context, ident, verb string, check func(node.Node) error) error {
	describe := func(n node.Node) (string, error) { return "provision verb " + verb, check(n) }
	return a.forward(ctx, ident, describe, func(uuid string) error { return a.Ironic.ProvisionIf(ctx, uuid, verb, check) })
}

// forward sends a change, unless describe refuses it or finds that it changes nothing.
func (a AuditedIronic) forward(ctx context.Context, ident string, describe func(node.Node) (string, error), send func(nodeUUID string) error) error {
	n, err := a.Ironic.Node(ctx, ident)
	if err != nil {
		return err
	}
	what, err := describe(n)
	if err != nil {
		return err
	}
	if what == "" {
		return nil
	}
	changed := audit.Node{UUID: n.UUID, Name: n.Name, What: "sent to Ironic: " + what}
	return a.Store.AuditOutside(ctx, changed, func() error { return send(n.UUID) })
}
