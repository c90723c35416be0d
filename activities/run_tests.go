package activities

import (
	"context"
	"fmt"
	"time"

	"muster/internal/inspection/history"
	"muster/internal/run"
)

// testGrace is 0 for a run without tests.
func (a *Runs) testGrace(ctx context.Context, r run.Run) (time.Duration, error) {
	t, err := a.Store.Tests(ctx, r.ID)
	if err != nil || t.Tests == "" {
		return 0, err
	}
	return a.Config.Inspection.TestSilence / 4, nil
}

// TimeOutTests is TimeOut for a run with tests. It leaves the run waiting if its ramdisk has been heard from since this deadline was set.
func (a *Runs) TimeOutTests(ctx context.Context, req run.Request, deadline time.Time) (Status, error) {
	r, err := a.Store.Run(ctx, req.Run)
	if err != nil {
		return Status{}, err
	}
	reason, err := a.explainTestTimeout(ctx, r)
	if err != nil {
		return Status{}, err
	}
	return statusOf(a.Store.TimeOutAt(ctx, r.ID, run.Time(deadline.UnixMicro()), reason))
}

func (a *Runs) explainTestTimeout(ctx context.Context, r run.Run) (string, error) {
	t, err := a.Store.Tests(ctx, r.ID)
	switch {
	case err != nil:
		return "", err
	case !t.Began():
		return history.ExplainTimeout(ctx, a.Store, r, a.served())
	case r.Deadline >= t.LatestEnd():
		return fmt.Sprintf("%s: the machine is stuck in %s; all its tests should have taken %s", run.TimeoutText, t.Where(), t.Duration()), nil
	}
	return fmt.Sprintf("%s: the machine fell silent during %s; it has crashed, lost power or lost its network. Check its console and its BMC's event log",
		run.TimeoutText, t.Where()), nil
}
