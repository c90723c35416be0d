package activities

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"

	"muster/internal/platform/fault"
	"muster/internal/platform/secret"
	"muster/internal/run"
)

// The first heartbeat comes soon, as it is how an activity learns of an abort. Later ones
// are further apart, since the SDK stops an activity whose heartbeat takes longer than the gap.
const (
	firstHeartbeat  = 2 * time.Second
	HeartbeatPeriod = 2 * firstHeartbeat
)

// Interrupted is the type of an error that says nothing about the node: the worker, Temporal or our database was at fault.
const Interrupted = "interrupted"

// Timelines adds events to a run's timeline.
type Timelines interface {
	Record(ctx context.Context, runID string, events ...run.Event) error
}

// Interceptor gives every activity heartbeats,
// errors that tell Temporal whether to retry, and a line in the timeline for each retry.
type Interceptor struct {
	interceptor.WorkerInterceptorBase
	Store Timelines
	Log   *slog.Logger
}

// InterceptActivity implements interceptor.WorkerInterceptor.
func (i *Interceptor) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &intercepted{ActivityInboundInterceptorBase: interceptor.ActivityInboundInterceptorBase{Next: next}, root: i}
}

type intercepted struct {
	interceptor.ActivityInboundInterceptorBase
	root *Interceptor
}

// maxErrorText keeps what a peer or a ramdisk said from swelling the history.
const maxErrorText = 4096

func (i *intercepted) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	info := activity.GetInfo(ctx)
	if info.HeartbeatTimeout > 0 {
		// A cancelled activity may still be waiting for a power-on to show, and the workflow must wait for it.
		stop := startHeartbeats(context.WithoutCancel(ctx), max(firstHeartbeat, info.HeartbeatTimeout/5))
		defer stop()
	}
	result, err := i.Next.ExecuteActivity(ctx, in)
	if err == nil {
		return result, nil
	}
	switch cause := context.Cause(ctx); {
	case temporal.IsCanceledError(cause), errors.Is(cause, context.Canceled):
		return nil, ctx.Err()
	case cause != nil:
		return nil, temporal.NewApplicationError("the step was interrupted: "+cause.Error(), Interrupted)
	}
	kind := fault.KindOf(err)
	// Temporal refuses a failure whose text is not UTF-8, and the attempt would then run into its timeout.
	text := strings.ToValidUTF8(fmt.Sprintf("%.*s", maxErrorText, secret.MaskText(err.Error())), "\uFFFD")
	if kind.Retryable() {
		i.root.noteRetry(ctx, info, in.Args, text)
	}
	if errors.Is(err, fault.ErrOurs) {
		return nil, temporal.NewApplicationError(text, Interrupted)
	}
	return nil, temporal.NewApplicationErrorWithOptions(text, string(kind), temporal.ApplicationErrorOptions{NonRetryable: !kind.Retryable()})
}

func startHeartbeats(ctx context.Context, period time.Duration) (stop func()) {
	beating, stop := context.WithCancel(ctx)
	go func() {
		for {
			select {
			case <-beating.Done():
				return
			case <-time.After(period):
				activity.RecordHeartbeat(ctx)
			}
		}
	}()
	return stop
}

func (i *Interceptor) noteRetry(ctx context.Context, info activity.Info, args []any, text string) {
	name := info.ActivityType.Name
	failedAttempts.WithLabelValues(name).Inc()
	var req run.Request
	if len(args) > 0 {
		req, _ = args[0].(run.Request)
	}
	i.Log.Warn("attempt failed", "activity", name, "attempt", info.Attempt, "node", req.Node, "run", req.Run, "error", text)
	if req.Run == "" || info.IsLocalActivity {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second) // the database may be what failed
	defer cancel()
	event := run.Event{Level: run.Retry, Step: name, Message: fmt.Sprintf("attempt %d failed: %s", info.Attempt, text)}
	if err := i.Store.Record(ctx, req.Run, event); err != nil {
		i.Log.Debug("the retry is missing from the timeline", "node", req.Node, "run", req.Run, "error", err)
	}
}
