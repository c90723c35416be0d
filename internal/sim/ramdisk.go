package sim

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"muster/internal/agent"
)

const (
	// retryFor is how long a ramdisk keeps posting. It outlasts a restart of the service.
	retryFor             = 15 * time.Minute
	firstRetryInterval   = 200 * time.Millisecond
	longestRetryInterval = 2 * time.Second
)

// runRamdisk is one boot of the ramdisk. Its context ends at power-off.
func (s *Server) runRamdisk(ctx context.Context, callbackURL string) {
	if sleep(ctx, s.bootTime()) != nil {
		return
	}
	// Like a real ramdisk, it has nobody to tell if it gives up.
	status, _ := s.deliver(ctx, callbackURL)
	if status != http.StatusOK {
		return
	}
	// That is an order for tests. The agent's own code asks for it again, and follows it.
	var machine tester
	s.locked(func() { machine = tester{threads: s.hardware.CPU.Count, defects: s.hardware.Defects} })
	callback := agent.Callback{URLs: []string{callbackURL}, Log: slog.New(slog.DiscardHandler)}
	_, _ = callback.DeliverAndTest(ctx, s.report(), machine)
}

// deliver retries sooner than the agent does, which keeps tests of outages short.
func (s *Server) deliver(ctx context.Context, callbackURL string) (status int, err error) {
	ctx, cancel := context.WithTimeout(ctx, retryFor)
	defer cancel()
	post := func() (int, error) {
		status, err := s.postTo(ctx, callbackURL)
		if err != nil {
			return 0, err
		}
		if status == http.StatusConflict || status >= http.StatusInternalServerError {
			return status, fmt.Errorf("the service answered %d", status)
		}
		return status, nil
	}
	intervals := &backoff.ExponentialBackOff{InitialInterval: firstRetryInterval, Multiplier: 2, MaxInterval: longestRetryInterval}
	return backoff.Retry(ctx, post, backoff.WithBackOff(intervals), backoff.WithMaxElapsedTime(0))
}

// bootTime is Options.BootTime plus this server's share of BootSpread.
// The shares are seven even steps, and neighbouring servers get distant ones.
func (s *Server) bootTime() time.Duration {
	const steps = 7
	step := s.number * 3 % steps
	options := s.fleet.options
	return options.BootTime + options.BootSpread*time.Duration(step)/(steps-1)
}

// Post sends the report once, whatever the power state, and returns the reply's status.
func (s *Server) Post(ctx context.Context) (status int, err error) {
	return s.postTo(ctx, s.fleet.options.CallbackURL)
}

func (s *Server) postTo(ctx context.Context, callbackURL string) (status int, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, callbackURL, bytes.NewReader(s.Report()))
	if err != nil {
		return 0, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := s.fleet.client.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	s.locked(func() { s.replies = append(s.replies, resp.StatusCode) })
	return resp.StatusCode, nil
}
