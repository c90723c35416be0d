package activities

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"

	"muster/internal/fault"
	"muster/internal/inspection"
	"muster/internal/secret"
	"muster/internal/store"
)

// HeartbeatPeriod is also how soon a running activity learns of an abort.
const HeartbeatPeriod = 2 * time.Second

// Interceptor gives every activity what it should not have to remember: heartbeats,
// errors that tell Temporal whether to retry, and a line in the timeline for each retry.
type Interceptor struct {
	interceptor.WorkerInterceptorBase
	Store *store.Store
	Log   *slog.Logger
}

// InterceptActivity implements interceptor.WorkerInterceptor.
func (i *Interceptor) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &intercepted{interceptor.ActivityInboundInterceptorBase{Next: next}, i}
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
		// A cancelled activity may still be seeing a power-on through, and the workflow must wait for it.
		defer heartbeat(context.WithoutCancel(ctx))()
	}
	result, err := i.Next.ExecuteActivity(ctx, in)
	if err == nil {
		return result, nil
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	kind, text := fault.KindOf(err), fmt.Sprintf("%.*s", maxErrorText, secret.MaskText(err.Error()))
	if kind.Passing() {
		i.root.noteRetry(ctx, info, in.Args, text)
	}
	return nil, temporal.NewApplicationErrorWithOptions(text, string(kind), temporal.ApplicationErrorOptions{NonRetryable: !kind.Passing()})
}

func heartbeat(ctx context.Context) (stop func()) {
	beating, stop := context.WithCancel(ctx)
	go func() {
		for {
			select {
			case <-beating.Done():
				return
			case <-time.After(HeartbeatPeriod):
				activity.RecordHeartbeat(ctx)
			}
		}
	}()
	return stop
}

func (i *Interceptor) noteRetry(ctx context.Context, info activity.Info, args []any, text string) {
	name := info.ActivityType.Name
	failedAttempts.WithLabelValues(name).Inc()
	var req inspection.Request
	if len(args) > 0 {
		req, _ = args[0].(inspection.Request)
	}
	i.Log.Warn("attempt failed", "activity", name, "attempt", info.Attempt, "node", req.Node, "run", req.Run, "error", text)
	if req.Run == "" || info.IsLocalActivity {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second) // the database may be what failed
	defer cancel()
	event := store.Event{Level: store.Retry, Step: name, Message: fmt.Sprintf("attempt %d failed: %s", info.Attempt, text)}
	if err := i.Store.Record(ctx, req.Run, event); err != nil {
		i.Log.Debug("the retry is missing from the timeline", "node", req.Node, "run", req.Run, "error", err)
	}
}
