package protocol

import (
	"context"
	"errors"
	"fmt"
	"time"

	"muster/internal/config"
	"muster/internal/platform/fault"
	"muster/internal/platform/retry"
)

// errBusy marks a call that the BMC is likely to take in a while.
var errBusy = errors.New("the BMC is busy")

// Busy makes err a fault.Unavailable that WhileBusy repeats.
func Busy(err error) error { return fault.Unavailable.Wrap(marked{error: err, mark: errBusy}) }

// WhileBusy repeats a call for as long as the BMC says that it is busy, up to bmc.busy_timeout.
func WhileBusy(ctx context.Context, settings config.BMC, call func() error) error {
	if settings.BusyTimeout == 0 {
		return call()
	}
	pauses := retry.Policy{FirstPause: 100 * time.Millisecond, LongestPause: 2 * time.Second, Limit: settings.BusyTimeout}
	err := pauses.Do(ctx, call, isBusy)
	switch {
	case !isBusy(err):
		return err
	case ctx.Err() != nil:
		return fault.Unavailable.Errorf("stopped waiting (%w): %w", ctx.Err(), err)
	default:
		return fmt.Errorf("%w: %w", stillBusyError(settings.BusyTimeout), err)
	}
}

// stillBusyError marks a call that has been waited for already, so that a wait around it does not begin again.
type stillBusyError time.Duration

func (e stillBusyError) Error() string {
	return fmt.Sprintf("still busy after %s (bmc.busy_timeout)", time.Duration(e))
}

func isBusy(err error) bool {
	_, waitedOut := errors.AsType[stillBusyError](err)
	return errors.Is(err, errBusy) && !waitedOut
}
