package workflows

import (
	"errors"

	"go.temporal.io/sdk/workflow"

	"muster/activities"
	"muster/internal/run"
)

// Operate changes a node's power or verifies its BMC. However that ends, the node is
// unlocked and shows the result.
func Operate(ctx workflow.Context, op run.Operation) error {
	failure := onBMC(ctx, activities.Operate, op, nil)
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return errors.Join(failure, local(ctx, activities.EndOperation, op, reason(failure)).Get(ctx, nil))
}
