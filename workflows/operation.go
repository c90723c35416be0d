package workflows

import (
	"errors"

	"go.temporal.io/sdk/workflow"

	"muster/activities/call"
	"muster/internal/run"
)

// Operate changes a node's power or verifies its BMC. However that ends, the node is
// unlocked and shows the result.
func Operate(ctx workflow.Context, op run.Operation) error {
	failure := call.Operate(ctx, op)
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return errors.Join(failure, call.EndOperation(ctx, op, reason(failure)))
}
