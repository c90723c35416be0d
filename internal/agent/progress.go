package agent

import (
	"context"
	"encoding/json"
	"time"

	"muster/internal/hardware/health"
	"muster/internal/platform/fault"
)

// progressTimeout is short, so that a URL that never answers leaves time to be heard through another.
const progressTimeout = 15 * time.Second

// withProgress posts progress while work runs. If that is refused, it ends work's context and returns the refusal.
func (s *sender) withProgress(ctx context.Context, order health.Order, test health.Test, work func(context.Context)) error {
	// The service is told first, so that it names the right test if the machine dies at once.
	progress := health.Progress{Run: order.Run, Test: test}
	if err := s.postProgress(ctx, progress); err != nil {
		return err
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	began := time.Now()
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	ticker := time.NewTicker(time.Duration(max(order.ProgressSeconds, 1)) * time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return context.Cause(ctx)
		case <-ticker.C:
			progress.Percent = min(int(100*time.Since(began)/max(order.Duration(), time.Second)), 99)
			if err := s.postProgress(ctx, progress); err != nil {
				stop(err)
			}
		}
	}
}

// postProgress tries each URL once, and returns only a refusal. A service that is down or busy may yet want the results.
func (s *sender) postProgress(ctx context.Context, progress health.Progress) error {
	body, err := json.Marshal(struct {
		Progress health.Progress `json:"test_progress"`
	}{progress})
	if err != nil {
		return err
	}
	for range s.urls {
		try, cancel := context.WithTimeout(ctx, progressTimeout)
		_, err := s.postOnce(try, body)
		cancel()
		if err == nil {
			return nil
		}
		if !fault.KindOf(err).Retryable() {
			return err
		}
		s.log.Warn("progress was not delivered; testing on", "error", err)
	}
	return nil
}
