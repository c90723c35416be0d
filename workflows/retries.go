package workflows

import (
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"muster/activities"
	"muster/internal/run"
)

// Steps are bounded by attempts rather than by the clock, so that time spent without
// any worker fails nothing.

// heartbeatTimeout is how long the work of a dead worker lies still.
const heartbeatTimeout = 10 * time.Second

func attempts(count int32, longestPause time.Duration) *temporal.RetryPolicy {
	return &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: longestPause, MaximumAttempts: count}
}

var (
	// A step in our database rides out an outage of about 45 minutes. After that the
	// workflow fails, and the repair pass settles the run.
	localOptions = workflow.LocalActivityOptions{
		StartToCloseTimeout: 20 * time.Second,
		RetryPolicy:         attempts(100, 10*time.Second),
	}
	// Waiting for a cancelled power-on keeps it from landing after the power-off.
	bmcOptions = workflow.ActivityOptions{
		StartToCloseTimeout: 5 * time.Minute,
		HeartbeatTimeout:    heartbeatTimeout,
		WaitForCancellation: true,
		RetryPolicy:         attempts(6, 10*time.Second),
	}
	// Trouble in Neutron is no failure of a step, so these attempts are for our own crashes.
	neutronOptions = workflow.ActivityOptions{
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
)

// The filter's queue may have no poller at all, so its steps are bounded by the clock.
const (
	openFilterBound  = 45 * time.Second
	closeFilterBound = 15 * time.Second
)

func filterOptions(bound time.Duration) workflow.ActivityOptions {
	return workflow.ActivityOptions{
		TaskQueue:              run.FilterQueue,
		ScheduleToCloseTimeout: bound,
		HeartbeatTimeout:       heartbeatTimeout / 2,
		RetryPolicy:            attempts(20, 2*time.Second),
	}
}

func local(ctx workflow.Context, name string, args ...any) workflow.Future {
	return workflow.ExecuteLocalActivity(workflow.WithLocalActivityOptions(ctx, localOptions), name, args...)
}

func regular(ctx workflow.Context, options workflow.ActivityOptions, name string, args ...any) workflow.Future {
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), name, args...)
}

// maxRounds bounds how often a step on a BMC starts its attempts afresh.
const maxRounds = 10

// onBMC runs a step that has only a few attempts. They are meant for the BMC, so if our
// own troubles have used them up, it gets another round.
func onBMC(ctx workflow.Context, name string, input, result any) (err error) {
	for range maxRounds {
		if err = regular(ctx, bmcOptions, name, input).Get(ctx, result); !interrupted(err) {
			break
		}
	}
	return err
}

func interrupted(err error) bool {
	var timeout *temporal.TimeoutError
	if errors.As(err, &timeout) {
		return timeout.TimeoutType() == enums.TIMEOUT_TYPE_HEARTBEAT
	}
	var app *temporal.ApplicationError
	return errors.As(err, &app) && app.Type() == activities.Interrupted
}

// reason is an error in the operator's words, without Temporal's wrapping.
func reason(err error) string {
	var app *temporal.ApplicationError
	switch {
	case err == nil:
		return ""
	case errors.As(err, &app):
		return app.Message()
	case temporal.IsTimeoutError(err):
		return "no worker completed the step in time"
	case temporal.IsCanceledError(err):
		return "it was cancelled"
	case temporal.IsTerminatedError(err):
		return "its Temporal workflow was terminated"
	}
	return err.Error()
}

// failed says what could not be done and why. It passes nil through.
func failed(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("could not %s: %s", action, reason(err))
}

// timedOut reports whether a step ran out of time with no error of its own to show.
func timedOut(err error) bool {
	var app *temporal.ApplicationError
	return temporal.IsTimeoutError(err) && !errors.As(err, &app)
}
