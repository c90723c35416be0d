package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"
)

// UpkeepName is the workflow that Schedules start.
const UpkeepName = "upkeep"

// Upkeep runs one periodic activity, and returns how many things it dealt with.
func Upkeep(ctx workflow.Context, activity string) (count int, err error) {
	err = regular(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 15 * time.Minute,
		HeartbeatTimeout:    heartbeatTimeout,
		RetryPolicy:         attempts(2, time.Second), // the next period is the real retry
	}, activity).Get(ctx, &count)
	return count, err
}
