package worker

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"muster/activities/call"
	"muster/internal/platform/retry"
	"muster/internal/run"
)

const (
	// scheduleCheckPeriod is how soon a worker notices that Temporal has lost a Schedule.
	scheduleCheckPeriod = 10 * time.Second
	scheduleCallTimeout = 10 * time.Second
)

var scheduleMissing = promauto.NewGaugeVec(prometheus.GaugeOpts{
	Name: "muster_schedule_missing", Help: "1 while Temporal has no Schedule for a periodic activity, and this worker cannot create it.",
}, []string{"activity"})

// Periodic is an activity that runs on its own. It returns how many things it dealt with.
type Periodic = func(context.Context) (count int, err error)

// schedule keeps one Temporal Schedule in being, which runs an activity periodically on any one worker.
type schedule struct {
	Worker
	activity string
	period   time.Duration

	written bool      // this process has given the Schedule its period
	missing bool      // at the last check
	lastRun time.Time // of the activity, by this process itself
}

func (s *schedule) id() string { return "muster-" + s.activity }

// keep works until ctx ends. A period of zero removes the Schedule.
func (s *schedule) keep(ctx context.Context) {
	if s.period == 0 {
		_ = retry.Every(scheduleCheckPeriod).Do(ctx, func() error { return s.remove(ctx) }, retry.Always)
		return
	}
	s.lastRun = time.Now()
	for {
		pause := scheduleCheckPeriod
		err := s.ensure(ctx)
		if ctx.Err() != nil {
			return
		}
		s.show(err)
		if err != nil {
			s.runIfDue(ctx)
			pause = min(s.period, 2*time.Second)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (s *schedule) remove(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, scheduleCallTimeout)
	defer cancel()
	err := s.Temporal.ScheduleClient().GetHandle(ctx, s.id()).Delete(ctx)
	if isNotFound(err) {
		return nil
	}
	return err
}

// ensure creates the Schedule if it is missing. It changes the period of an existing one
// only once, so that workers with different settings do not take turns.
func (s *schedule) ensure(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, scheduleCallTimeout)
	defer cancel()
	spec := client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: s.period}}}
	_, err := s.Temporal.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID: s.id(), Spec: spec,
		CatchupWindow: 10 * time.Second, // periods missed in an outage need no making up
		Action: &client.ScheduleWorkflowAction{
			ID: s.activity, Workflow: run.UpkeepWorkflow, Args: []any{s.activity}, TaskQueue: s.Queue,
			StaticSummary: call.Summary(s.activity),
		},
	})
	switch {
	case err == nil && s.written:
		s.Log.Warn("Temporal had lost a Schedule, which has been created again", "schedule", s.id())
	case errors.Is(err, temporal.ErrScheduleAlreadyRunning) && s.written:
		err = nil
	case errors.Is(err, temporal.ErrScheduleAlreadyRunning):
		err = s.update(ctx, spec)
	}
	if err != nil {
		return err
	}
	s.written = true
	return nil
}

func (s *schedule) update(ctx context.Context, spec client.ScheduleSpec) error {
	return s.Temporal.ScheduleClient().GetHandle(ctx, s.id()).Update(ctx, client.ScheduleUpdateOptions{
		DoUpdate: func(in client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
			in.Description.Schedule.Spec = &spec
			return &client.ScheduleUpdate{Schedule: &in.Description.Schedule}, nil
		},
	})
}

// show puts the result of a check in the metric, and in the log if it has changed.
func (s *schedule) show(err error) {
	if err == nil {
		if s.missing {
			s.Log.Info("the Schedule is there again", "schedule", s.id())
		}
		s.missing = false
		scheduleMissing.WithLabelValues(s.activity).Set(0)
		return
	}
	if !s.missing {
		s.Log.Error("cannot create a Schedule in Temporal; this worker runs its activity meanwhile", "schedule", s.id(), "error", err)
	}
	s.missing = true
	scheduleMissing.WithLabelValues(s.activity).Set(1)
}

// runIfDue does the Schedule's work, so that no run is stuck in a namespace that denies
// Schedules. Every worker then does it, which costs more and harms nothing.
func (s *schedule) runIfDue(ctx context.Context) {
	if time.Since(s.lastRun) < s.period {
		return
	}
	activity := s.Catalog.Activities[s.activity].(Periodic) // The catalog's test checks this type.
	if _, err := activity(ctx); err != nil && ctx.Err() == nil {
		s.Log.Warn("a periodic activity failed", "activity", s.activity, "error", err)
	}
	s.lastRun = time.Now()
}

func isNotFound(err error) bool {
	_, is := errors.AsType[*serviceerror.NotFound](err)
	return is
}
