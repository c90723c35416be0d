package activities_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"muster/activities"
	"muster/internal/platform/fault"
	"muster/internal/platform/secret"
	"muster/internal/run"
	"muster/internal/store"
)

// intercept runs an activity named "step" that fails with cause, and returns what Temporal is told.
func (f *fixture) intercept(req run.Request, cause error) *temporal.ApplicationError {
	f.t.Helper()
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestActivityEnvironment()
	env.SetWorkerOptions(worker.Options{Interceptors: []interceptor.WorkerInterceptor{f.interceptor}})
	step := func(context.Context, run.Request) error { return cause }
	env.RegisterActivityWithOptions(step, activity.RegisterOptions{Name: "step"})
	_, err := env.ExecuteActivity("step", req)
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	if !ok {
		f.t.Fatalf("got %v, want an application error", err)
	}
	return failure
}

func TestInterceptorTellsTemporalWhetherToRetry(t *testing.T) {
	tests := map[string]struct {
		cause     error
		wantType  string
		wantRetry bool
	}{
		"invalid":       {cause: fault.Invalid.Errorf("broke"), wantType: "invalid"},
		"not found":     {cause: fault.NotFound.Errorf("broke"), wantType: "not found"},
		"conflict":      {cause: fault.Conflict.Errorf("broke"), wantType: "conflict"},
		"unauthorized":  {cause: fault.Unauthorized.Errorf("broke"), wantType: "unauthorized"},
		"forbidden":     {cause: fault.Forbidden.Errorf("broke"), wantType: "forbidden"},
		"locked":        {cause: fault.Locked.Errorf("broke"), wantType: "locked", wantRetry: true},
		"unavailable":   {cause: fault.Unavailable.Errorf("broke"), wantType: "unavailable", wantRetry: true},
		"no kind":       {cause: errors.New("broke"), wantType: "internal", wantRetry: true},
		"database down": {cause: store.ErrDown, wantType: activities.Interrupted, wantRetry: true},
	}
	f := newFixture(t, nil)
	for name, test := range tests {
		req := f.addRun(run.Run{})
		failure := f.intercept(req, test.cause)
		equal(t, name+": type", failure.Type(), test.wantType)
		equal(t, name+": retried", !failure.NonRetryable(), test.wantRetry)
		var wantTimeline []string
		if test.wantRetry {
			wantTimeline = []string{"retry step: attempt 1 failed: " + test.cause.Error()}
		}
		equal(t, name+": timeline", f.timeline(req), wantTimeline)
	}
}

func TestInterceptorCleansTheErrorText(t *testing.T) {
	tests := map[string]struct{ text, want string }{
		"assigned password": {text: "sent password=hunter2 twice", want: "sent password=" + secret.Masked + " twice"},
		"password in a URL": {text: "https://admin:hunter2@bmc.invalid/", want: "https://admin:" + secret.Masked + "@bmc.invalid/"},
		"long text":         {text: strings.Repeat("x", 5000), want: strings.Repeat("x", 4096)},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, nil)
			failure := f.intercept(f.addRun(run.Run{}), errors.New(test.text))
			equal(t, "message", failure.Message(), test.want)
			if cause := failure.Unwrap(); cause != nil {
				t.Errorf("the history would also hold the cause: %v", cause)
			}
		})
	}
}
