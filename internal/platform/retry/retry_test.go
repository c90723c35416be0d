package retry_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"muster/internal/platform/retry"
)

var policy = retry.Policy{FirstPause: time.Second, LongestPause: time.Second, Limit: time.Minute}

func TestDoStopsAtAnErrorThatIsNotRetryable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		busy, final := errors.New("busy"), errors.New("final")
		replies := []error{busy, busy, final, nil}
		attempts := 0
		err := policy.Do(t.Context(), func() error {
			attempts++
			return replies[attempts-1]
		}, func(err error) bool { return errors.Is(err, busy) })
		if !errors.Is(err, final) || attempts != 3 {
			t.Errorf("got %v after %d attempts", err, attempts)
		}
	})
}

func TestTheLimitCountsFromTheFirstFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		queueTime := time.Hour
		err := policy.Do(t.Context(), func() error {
			time.Sleep(queueTime)
			queueTime = 0
			return errors.New("busy")
		}, retry.Always)
		if retried := time.Since(began) - time.Hour; err == nil || retried < time.Minute || retried > time.Minute+2*time.Second {
			t.Errorf("got %v after retrying for %s", err, retried)
		}
	})
}

func TestACancelledCallReturnsItsOwnLastError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := policy.Do(ctx, func() error {
		cancel()
		return errors.New("busy")
	}, retry.Always)
	if fmt.Sprint(err) != "busy" {
		t.Errorf("got %v", err)
	}
}

func TestPollTellsATimeoutFromACancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		never := func() (bool, error) { return false, nil }
		if done, err := policy.Poll(t.Context(), never); done || err != nil {
			t.Errorf("past the limit: %t, %v", done, err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		if done, err := policy.Poll(ctx, never); done || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("cancelled: %t, %v", done, err)
		}
	})
}
