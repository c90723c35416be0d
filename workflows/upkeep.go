package workflows

import (
	"go.temporal.io/sdk/workflow"

	"muster/activities/call"
)

// Upkeep is what Schedules start. It runs one periodic activity, and returns how many things that dealt with.
func Upkeep(ctx workflow.Context, activity string) (count int, err error) {
	return call.Scheduled(ctx, activity)
}
