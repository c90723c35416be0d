package activities

import (
	"context"

	"muster/internal/run"
	"muster/internal/store"
)

// Filter are the steps that the PXE filter's leader takes. Both only bring the filter up to
// date with the runs' rows, so one that comes late or twice cannot undo a later run's.
type Filter struct {
	Leader interface{ Sync(context.Context) error }
	Store  *store.Store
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
