package worker

import (
	"context"
	"errors"
	"time"

	"muster/internal/run"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
)

// schedule makes Temporal run an activity periodically, on any one worker.
func (w Worker) schedule(ctx context.Context, activity string, period time.Duration) error {
	id := "muster-" + activity
	existing := w.Temporal.ScheduleClient().GetHandle(ctx, id)
	if period == 0 {
		var absent *serviceerror.NotFound
		if err := existing.Delete(ctx); !errors.As(err, &absent) {
			return err
		}
		return nil
	}
	spec := client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: period}}}
	_, err := w.Temporal.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID: id, Spec: spec,
		CatchupWindow: 10 * time.Second, // periods missed in an outage need no making up
		Action: &client.ScheduleWorkflowAction{
			ID: activity, Workflow: run.UpkeepWorkflow, Args: []any{activity}, TaskQueue: w.Queue,
		},
	})
	if !errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		return err
	}
	return existing.Update(ctx, client.ScheduleUpdateOptions{
		DoUpdate: func(in client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
			in.Description.Schedule.Spec = &spec
			return &client.ScheduleUpdate{Schedule: &in.Description.Schedule}, nil
		},
	})
}
