package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"
)

// A timer's summary tells the Temporal UI what the workflow is waiting for.

func sleep(ctx workflow.Context, summary string, duration time.Duration) error {
	return workflow.NewTimerWithOptions(ctx, duration, workflow.TimerOptions{Summary: summary}).Get(ctx, nil)
}

// await reports false if the limit passes before the condition holds.
func await(ctx workflow.Context, summary string, limit time.Duration, condition func() bool) (bool, error) {
	options := workflow.AwaitOptions{Timeout: limit, TimerOptions: workflow.TimerOptions{Summary: summary}}
	return workflow.AwaitWithOptions(ctx, options, condition)
}
