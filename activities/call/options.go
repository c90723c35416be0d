package call

import (
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"muster/activities"
	"muster/internal/config"
	"muster/internal/run"
)

// Activities are bounded by attempts rather than by the clock, so that time spent without
// any worker fails nothing.

// heartbeatTimeout is how long it takes to notice that an activity's worker has died.
const heartbeatTimeout = 10 * time.Second

func attempts(count int32, longestPause time.Duration) *temporal.RetryPolicy {
	return &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: longestPause, MaximumAttempts: count}
}

var (
	// A step in our database outlasts an outage of about 45 minutes. After that the
	// workflow fails, and the repair pass settles the run.
	localOptions = workflow.LocalActivityOptions{
		StartToCloseTimeout: 20 * time.Second,
		RetryPolicy:         attempts(100, 10*time.Second),
	}
	// The activity keeps to a limit of its own, and a regular one takes over from it.
	tryOptions = workflow.LocalActivityOptions{
		StartToCloseTimeout: 2 * activities.TryLimit,
		RetryPolicy:         attempts(1, time.Second),
	}
	// Waiting for a cancelled power-on keeps it from landing after the power-off.
	// A boot takes about 18 requests, and a slow BMC up to a minute for each.
	bmcOptions = workflow.ActivityOptions{
		StartToCloseTimeout: 30 * time.Minute,
		HeartbeatTimeout:    heartbeatTimeout,
		WaitForCancellation: true,
		RetryPolicy:         attempts(6, 10*time.Second),
	}
	// A reading ends at a limit of its own; the rest is for logging in and out. Nobody waits for a cancelled one,
	// so its heartbeats are far apart, and most readings end before the first.
	readBMCOptions = workflow.ActivityOptions{
		TaskQueue:           run.BMCQueue,
		StartToCloseTimeout: config.LongestBMCTimeout + 10*time.Minute,
		HeartbeatTimeout:    3 * heartbeatTimeout,
		RetryPolicy:         attempts(4, 10*time.Second),
	}
	// Trouble in Neutron does not fail this activity, so its attempts are for our own: about an hour of it.
	advanceNetworkOptions = workflow.ActivityOptions{
		StartToCloseTimeout: 10 * time.Minute,
		HeartbeatTimeout:    heartbeatTimeout,
		WaitForCancellation: true,
		RetryPolicy:         attempts(200, 2*time.Second),
	}
	// What this leaves is removed by the repair of networks.
	undoNetworkOptions = workflow.ActivityOptions{
		StartToCloseTimeout: 10 * time.Minute,
		HeartbeatTimeout:    heartbeatTimeout,
		WaitForCancellation: true,
		RetryPolicy:         attempts(6, 2*time.Second),
	}
	registryOptions = workflow.ActivityOptions{
		StartToCloseTimeout: 10 * time.Minute,
		HeartbeatTimeout:    heartbeatTimeout,
		RetryPolicy:         attempts(40, 15*time.Second),
	}
	scheduledOptions = workflow.ActivityOptions{
		StartToCloseTimeout: 15 * time.Minute,
		HeartbeatTimeout:    heartbeatTimeout,
		RetryPolicy:         attempts(2, time.Second), // the next period is the real retry
	}
)

// The filter's task queue may have no poller at all, so its activities are bounded by the clock.
const (
	OpenFilterLimit  = 45 * time.Second
	closeFilterLimit = 15 * time.Second
)

func filterOptions(limit time.Duration) workflow.ActivityOptions {
	return workflow.ActivityOptions{
		TaskQueue:              run.FilterQueue,
		ScheduleToCloseTimeout: limit,
		HeartbeatTimeout:       heartbeatTimeout / 2,
		RetryPolicy:            attempts(20, 2*time.Second),
	}
}

// local starts a local activity, which runs in the workflow's own worker and costs Temporal almost nothing.
func local(ctx workflow.Context, name string, args ...any) workflow.Future {
	return localWith(ctx, localOptions, name, args...)
}

func localWith(ctx workflow.Context, options workflow.LocalActivityOptions, name string, args ...any) workflow.Future {
	options.Summary = Summary(name)
	return workflow.ExecuteLocalActivity(workflow.WithLocalActivityOptions(ctx, options), name, args...)
}

// regular starts an activity that goes through a task queue, heartbeats, and shows in the Temporal UI.
func regular(ctx workflow.Context, options workflow.ActivityOptions, name string, args ...any) workflow.Future {
	options.Summary = Summary(name)
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), name, args...)
}

func result[T any](ctx workflow.Context, future workflow.Future) (value T, err error) {
	err = future.Get(ctx, &value)
	return value, err
}

// maxRounds bounds how often an activity on a BMC starts its attempts afresh.
const maxRounds = 10

// onBMC runs an activity that has only a few attempts. They are meant for the BMC's
// troubles, so if our own have used them up, it gets another round.
func onBMC(ctx workflow.Context, options workflow.ActivityOptions, name string, input any) (future workflow.Future) {
	for range maxRounds {
		future = regular(ctx, options, name, input)
		if !interrupted(future.Get(ctx, nil)) {
			break
		}
	}
	return future
}

// interrupted reports whether an activity failed because of our worker, Temporal or our database.
func interrupted(err error) bool {
	if timeout, ok := errors.AsType[*temporal.TimeoutError](err); ok {
		return timeout.TimeoutType() == enums.TIMEOUT_TYPE_HEARTBEAT
	}
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	return ok && failure.Type() == activities.Interrupted
}
