package builtin

import (
	"context"

	"muster/internal/node"
	"muster/internal/store"
)

// ChangePower is RequestPower, but for a node of fake-hardware the change is also made, in the same
// transaction. There is no BMC to wait for, and Ironic's clients do not expect such a node to be locked.
func (r *Registry) ChangePower(ctx context.Context, nodeUUID string, target node.PowerState) error {
	isFake := false
	err := r.Store.Atomically(ctx, func(tx *store.Store) error {
		inTx := Registry{Store: tx, BMC: r.BMC, Outbox: noOutbox{}}
		n, err := inTx.RequestPower(ctx, nodeUUID, target)
		if err != nil {
			return err
		}
		isFake = n.Driver == "fake-hardware"
		if !isFake {
			return nil
		}
		op, err := tx.OperationOn(ctx, nodeUUID)
		if err != nil {
			return err
		}
		if err := inTx.Operate(ctx, op); err != nil {
			return err
		}
		return inTx.EndOperation(ctx, op, "")
	})
	if err == nil && !isFake {
		r.Outbox.SendOperation(nodeUUID)
	}
	return err
}

// noOutbox is for an operation that is not committed yet.
type noOutbox struct{}

func (noOutbox) SendOperation(string) {}
