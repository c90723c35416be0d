package builtin

import (
	"context"

	"muster/internal/bmc"
	"muster/internal/node"
	"muster/internal/node/audit"
	"muster/internal/platform/fault"
)

// Locator asks the BMC for the state of the machine's locator light. It is "" if the machine has none.
func (r *Registry) Locator(ctx context.Context, n node.Node) (state node.LocatorState, err error) {
	err = r.withBMC(ctx, n, func(conn *bmc.Conn) error {
		state, err = conn.Locator(ctx)
		return err
	})
	return state, asAPIError(err)
}

// SetLocator switches the light, and records that in the audit trail. It does so in any provision
// state: the light disturbs no workload, and a machine in service is the one not to be mistaken for another.
func (r *Registry) SetLocator(ctx context.Context, n node.Node, state node.LocatorState) error {
	if state != node.LocatorOn && state != node.LocatorOff {
		return fault.Invalid.Errorf("state is %.64q; use %s or %s", state, node.LocatorOn, node.LocatorOff)
	}
	changed := audit.Node{UUID: n.UUID, Name: n.Name, What: "sent to the BMC: locator light " + string(state)}
	return r.Store.AuditOutside(ctx, changed, func() error {
		return asAPIError(r.withBMC(ctx, n, func(conn *bmc.Conn) error { return conn.SetLocator(ctx, state == node.LocatorOn) }))
	})
}
