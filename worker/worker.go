// Package worker registers workflows, activities and schedules on task queues.
package worker

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"muster/activities"
	"muster/internal/store"
)

// Catalog is what a worker can run, by name.
type Catalog struct {
	Workflows  map[string]any
	Activities map[string]any
	// Schedules gives the period of each activity that runs on its own. Zero removes its schedule.
	Schedules map[string]time.Duration
}

// With returns both catalogs as one.
func (c Catalog) With(more Catalog) Catalog {
	return Catalog{merged(c.Workflows, more.Workflows), merged(c.Activities, more.Activities), merged(c.Schedules, more.Schedules)}
}

func merged[T any](a, b map[string]T) map[string]T {
	both := map[string]T{}
	maps.Copy(both, a)
	maps.Copy(both, b)
	return both
}

// Worker serves one task queue.
type Worker struct {
	Temporal client.Client
	Queue    string
	Catalog  Catalog
	Store    *store.Store // for the timeline
	Log      *slog.Logger
	// Drain is how long running activities may take to end once the worker stops.
	Drain time.Duration
	// Slots is how many activities run at once. Zero means thousands.
	Slots int
}

// Run polls until ctx ends. While Temporal is down it keeps trying.
func (w Worker) Run(ctx context.Context) {
	for {
		err := w.poll(ctx)
		if ctx.Err() != nil {
			return
		}
		w.Log.Warn("the worker cannot poll Temporal, and will try again", "queue", w.Queue, "error", err)
		select {
		case <-ctx.Done():
			return
		case <-time.After(2 * time.Second):
		}
	}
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
	var problems []error
	for name, period := range w.Catalog.Schedules {
		problems = append(problems, w.schedule(ctx, name, period))
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	<-ctx.Done()
	return context.Cause(ctx)
}
