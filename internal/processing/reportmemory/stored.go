package reportmemory

import (
	"context"
	"errors"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

// Store reads runs' reports.
type Store interface {
	ReportSize(ctx context.Context, reportID string) (int64, error)
	ReportBody(ctx context.Context, reportID string) ([]byte, error)
	LastAccepted(ctx context.Context, nodeUUID string, source run.Source, before run.Time) (run.Run, error)
}

// copies is how many decoded copies of a report are alive at once: one as read, and one masked or changed by hooks.
const copies = 2

// measuring bounds the reports that are in memory only to learn what they cost.
var measuring = NewBudget()

// ReserveRun reserves room for a run's report and the last accepted one before it.
func (b *Budget) ReserveRun(ctx context.Context, db Store, r run.Run) (release func(), err error) {
	accepted, err := db.LastAccepted(ctx, r.NodeUUID, r.Source(), r.ReportedAt)
	if err != nil && !errors.Is(err, fault.NotFound) {
		return nil, err
	}
	return b.ReserveReports(ctx, db, r, accepted)
}

// ReserveReports reserves room for any two of the runs' reports at a time.
func (b *Budget) ReserveReports(ctx context.Context, db Store, runs ...run.Run) (release func(), err error) {
	var largest, second int64
	for _, r := range runs {
		if r.ReportID == "" {
			continue
		}
		cost, err := costOf(ctx, db, r.ReportID)
		if errors.Is(err, fault.NotFound) {
			continue // It takes no memory, and whoever reads it will say that it has gone.
		}
		if err != nil {
			return nil, err
		}
		second = max(second, min(largest, cost))
		largest = max(largest, cost)
	}
	return b.Reserve(ctx, copies*(largest+second))
}

func costOf(ctx context.Context, db Store, reportID string) (int64, error) {
	size, err := db.ReportSize(ctx, reportID)
	if err != nil {
		return 0, err
	}
	// Two reports this small are ordinary whatever they hold, which saves reading them twice.
	worst := size * jsondoc.MaxCostPerByte
	if 2*copies*worst <= maxOrdinary {
		return worst, nil
	}
	release, err := measuring.Reserve(ctx, copies*size) // the driver's copy, and ours
	if err != nil {
		return 0, err
	}
	defer release()
	body, err := db.ReportBody(ctx, reportID)
	return jsondoc.Cost(body), err
}
