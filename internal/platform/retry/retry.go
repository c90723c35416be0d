// Package retry repeats calls with growing pauses. It adds to the backoff library what all
// our callers want: a test of which errors to retry, and the last attempt's error at the end.
package retry

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Policy says how long to pause between attempts, and when to give up.
type Policy struct {
	FirstPause   time.Duration // doubles after each attempt
	LongestPause time.Duration
	// Limit is counted from the first failure, as the first attempt may have waited in a queue. Zero is no limit.
	Limit time.Duration
}

// Do calls attempt until it succeeds, fails in a way that is not retryable, the limit
// passes or ctx ends. It returns the error of the last attempt.
func (p Policy) Do(ctx context.Context, attempt func() error, retryable func(error) bool) error {
	var last error
	var firstFailure time.Time
	once := func() (struct{}, error) {
		last = attempt()
		if last == nil {
			return struct{}{}, nil
		}
		if firstFailure.IsZero() {
			firstFailure = time.Now()
		}
		expired := p.Limit > 0 && time.Since(firstFailure) >= p.Limit
		if expired || !retryable(last) {
			return struct{}{}, backoff.Permanent(last)
		}
		return struct{}{}, last
	}
	pauses := &backoff.ExponentialBackOff{
		InitialInterval:     p.FirstPause,
		MaxInterval:         p.LongestPause,
		Multiplier:          2,
		RandomizationFactor: 0.25, // so that callers which failed together do not retry together
	}
	_, _ = backoff.Retry(ctx, once, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	return last
}

var errNotYet = errors.New("not yet")

// Poll calls done until it says so or fails. It reports false if the limit passes first.
func (p Policy) Poll(ctx context.Context, done func() (bool, error)) (bool, error) {
	attempt := func() error {
		isDone, err := done()
		if err == nil && !isDone {
			return errNotYet
		}
		return err
	}
	err := p.Do(ctx, attempt, func(err error) bool { return errors.Is(err, errNotYet) })
	if errors.Is(err, errNotYet) {
		return false, ctx.Err()
	}
	return err == nil, err
}

// Always is the test for a caller that retries every error.
func Always(error) bool { return true }

// Every returns the policy of equal pauses and no limit.
func Every(pause time.Duration) Policy { return Policy{FirstPause: pause, LongestPause: pause} }
