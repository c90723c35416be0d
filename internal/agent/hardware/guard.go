//go:build linux

package hardware

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"
)

// readLimit is how long one collector may take. Most take milliseconds, but a sleeping disk must spin up.
const readLimit = 20 * time.Second

// guarded returns what read returns, or an error if it panics or outlasts the limit. A call into a
// driver cannot be interrupted, so read may go on afterwards: it must write to nothing that is shared.
func guarded[T any](ctx context.Context, limit time.Duration, read func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				slog.Error("a collector crashed", "cause", cause, "stack", string(debug.Stack()))
				done <- result{err: fmt.Errorf("its collector crashed: %v", cause)}
			}
		}()
		value, err := read()
		done <- result{value: value, err: err}
	}()
	var nothing T
	select {
	case r := <-done:
		return r.value, r.err
	case <-time.After(limit):
		return nothing, fmt.Errorf("there was no answer within %v", limit)
	case <-ctx.Done():
		return nothing, context.Cause(ctx)
	}
}

// begin starts a guarded read, and returns the function that waits for its result.
func begin[T any](ctx context.Context, limit time.Duration, read func() (T, error)) func() (T, error) {
	var (
		value T
		err   error
		done  = make(chan struct{})
	)
	go func() {
		defer close(done)
		value, err = guarded(ctx, limit, read)
	}()
	return func() (T, error) {
		<-done
		return value, err
	}
}
