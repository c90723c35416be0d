// Package worker registers workflows, activities and schedules on task queues.
package worker

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"muster/activities"
	"muster/internal/platform/retry"
)

// Worker serves one task queue.
type Worker struct {
	Temporal client.Client
	Queue    string
	Catalog  Catalog
	Store    activities.Timelines
	Log      *slog.Logger
	// Drain is how long running activities may take to end once the worker stops.
	Drain time.Duration
	// Slots is how many activities run at once. Zero means thousands.
	Slots int
}

// Run polls, and keeps the Schedules, until ctx ends. While Temporal is down it keeps trying.
func (w Worker) Run(ctx context.Context) {
	var schedules sync.WaitGroup
	defer schedules.Wait()
	for name, period := range w.Catalog.Schedules {
		s := &schedule{Worker: w, activity: name, period: period}
		schedules.Go(func() { s.keep(ctx) })
	}
	_ = retry.Every(2*time.Second).Do(ctx, func() error {
		err := w.poll(ctx)
		if ctx.Err() == nil {
			w.Log.Warn("the worker cannot poll Temporal, and will try again", "queue", w.Queue, "error", err)
		}
		return err
	}, retry.Always) // It ends only with ctx.
}

func (w Worker) poll(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	poller := sdk.New(w.Temporal, w.Queue, sdk.Options{
		Interceptors:          []interceptor.WorkerInterceptor{&activities.Interceptor{Store: w.Store, Log: w.Log}},
		DisableWorkflowWorker: len(w.Catalog.Workflows) == 0,
		// A silent BMC holds a slot for a minute. There must be enough that it starves nobody.
		MaxConcurrentActivityExecutionSize: cmp.Or(w.Slots, 4000),
		MaxHeartbeatThrottleInterval:       activities.HeartbeatPeriod,
		// How long a workflow waits for the worker that has it cached, which may be dead.
		StickyScheduleToStartTimeout: 3 * time.Second,
		WorkerStopTimeout:            w.Drain,
		OnFatalError:                 stop,
	})
	for name, definition := range w.Catalog.Workflows {
		poller.RegisterWorkflowWithOptions(definition, workflow.RegisterOptions{Name: name})
	}
	for name, definition := range w.Catalog.Activities {
		poller.RegisterActivityWithOptions(definition, activity.RegisterOptions{Name: name})
	}
	defer poller.Stop()
	if err := poller.Start(); err != nil {
		return err
	}
	<-ctx.Done()
	return context.Cause(ctx)
}
