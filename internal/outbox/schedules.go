package outbox

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"muster/internal/run"
)

type scheduleStore interface {
	Schedule(ctx context.Context, name string) (run.Schedule, error)
	Schedules(ctx context.Context) ([]run.Schedule, error)
	MarkScheduleDelivered(ctx context.Context, schedule run.Schedule) error
}

// catchupWindow is how late a batch may start after an outage of Temporal. A nightly one must not reboot machines at noon.
const catchupWindow = 15 * time.Minute

// SendSchedule asks for a Temporal Schedule to be brought in line with its row soon. It never blocks.
func (o *Outbox) SendSchedule(name string) { o.enqueue(message{scheduleKind, name}, true) }

func (o *Outbox) scanSchedules(ctx context.Context) error {
	schedules, err := o.store.Schedules(ctx)
	for _, schedule := range schedules {
		if schedule.Version > schedule.DeliveredVersion {
			o.enqueue(message{scheduleKind, schedule.Name}, false)
		}
	}
	return err
}

func (o *Outbox) deliverSchedule(ctx context.Context, name string) error {
	schedule, err := o.store.Schedule(ctx, name)
	if err != nil || schedule.Version == schedule.DeliveredVersion {
		return err
	}
	handle := o.temporal.ScheduleClient().GetHandle(ctx, schedule.TemporalID())
	if schedule.Deleted {
		err = handle.Delete(ctx)
	} else if err = o.createSchedule(ctx, schedule); errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		err = handle.Update(ctx, client.ScheduleUpdateOptions{DoUpdate: func(in client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
			changed := in.Description.Schedule
			changed.Spec = new(specOf(schedule))
			changed.State = &client.ScheduleState{Paused: schedule.Paused}
			return &client.ScheduleUpdate{Schedule: &changed}, nil
		}})
	}
	if err != nil && (!schedule.Deleted || !isNotFound(err)) {
		return err
	}
	return o.store.MarkScheduleDelivered(ctx, schedule)
}

func specOf(schedule run.Schedule) client.ScheduleSpec {
	if schedule.Cron != "" {
		return client.ScheduleSpec{CronExpressions: []string{schedule.Cron}, TimeZoneName: schedule.TimeZone}
	}
	return client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: time.Duration(schedule.Seconds) * time.Second}}}
}

func (o *Outbox) createSchedule(ctx context.Context, schedule run.Schedule) error {
	_, err := o.temporal.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID:            schedule.TemporalID(),
		Spec:          specOf(schedule),
		Paused:        schedule.Paused,
		Overlap:       enums.SCHEDULE_OVERLAP_POLICY_SKIP,
		CatchupWindow: catchupWindow,
		Action: &client.ScheduleWorkflowAction{
			ID: run.ScheduledBatchWorkflow + "/" + schedule.Name, Workflow: run.ScheduledBatchWorkflow, Args: []any{schedule.Name}, TaskQueue: run.TaskQueue,
			StaticSummary:            "Start the schedule's batch",
			WorkflowExecutionTimeout: catchupWindow, // The same goes for an outage of the workers.
		},
	})
	return err
}

// repairSchedule creates a Schedule that Temporal has lost.
func (o *Outbox) repairSchedule(ctx context.Context, schedule run.Schedule) (repaired bool, err error) {
	if schedule.Version > schedule.DeliveredVersion {
		return false, nil // The scan has queued it.
	}
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	err = o.createSchedule(ctx, schedule)
	if errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		return false, nil
	}
	return err == nil, err
}
