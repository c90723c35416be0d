package activities

import (
	"context"

	"muster/internal/run"
)

// Filter are the activities of the host that serves DHCP. Both only bring the filter up to
// date with the runs' rows, so one that comes late or twice cannot undo a later run's.
type Filter struct {
	Leader interface{ Sync(context.Context) error }
	Store  Timelines
	Host   string
}

// Open lets the run's machine get a DHCP lease.
func (a *Filter) Open(ctx context.Context, req run.Request) error {
	return a.sync(ctx, req, run.Event{Step: OpenFilter, Message: "the PXE filter on " + a.Host + " is open"})
}

// Close blocks the machine again.
func (a *Filter) Close(ctx context.Context, req run.Request) error {
	return a.sync(ctx, req, run.Event{Step: CloseFilter, Message: "the PXE filter on " + a.Host + " is closed"})
}

func (a *Filter) sync(ctx context.Context, req run.Request, done run.Event) error {
	if err := a.Leader.Sync(ctx); err != nil {
		return err
	}
	return a.Store.Record(ctx, req.Run, done)
}
