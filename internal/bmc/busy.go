package bmc

import (
	"context"
	"errors"
	"fmt"

	"muster/internal/bmc/protocol"
	"muster/internal/config"
	"muster/internal/platform/fault"
	"muster/internal/platform/retry"
)

// whileBusy repeats a call for as long as the BMC says that it is busy, up to bmc.busy_timeout.
func whileBusy(ctx context.Context, settings config.BMC, call func() error) error {
	if settings.BusyTimeout == 0 {
		return call()
	}
	isBusy := func(err error) bool { return errors.Is(err, protocol.ErrBusy) }
	pauses := retry.Policy{FirstPause: firstPollInterval, LongestPause: longestPollInterval, Limit: settings.BusyTimeout}
	err := pauses.Do(ctx, call, isBusy)
	switch {
	case !isBusy(err):
		return err
	case ctx.Err() != nil:
		return fault.Unavailable.Errorf("stopped waiting (%w): %w", ctx.Err(), err)
	default:
		return fmt.Errorf("still busy after %s (bmc.busy_timeout): %w", settings.BusyTimeout, err)
	}
}
