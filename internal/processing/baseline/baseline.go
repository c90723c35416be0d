// Package baseline completes the report that a later one is compared with.
package baseline

import (
	"context"
	"errors"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// Store reads runs' reports.
type Store interface {
	ReportBody(ctx context.Context, reportID string) ([]byte, error)
	LastAccepted(ctx context.Context, nodeUUID string, source run.Source, before run.Time) (run.Run, error)
}

// maxEarlier bounds the search, as some BMCs have a link that can never be read.
const maxEarlier = 10

// Complete returns a run's report, with the parts that it could not read as they were last seen.
func Complete(ctx context.Context, db Store, r run.Run, report *inventory.Report) (*inventory.Report, error) {
	for range maxEarlier {
		if !report.HasGaps() {
			break
		}
		var err error
		r, err = db.LastAccepted(ctx, r.NodeUUID, r.Source(), r.ReportedAt)
		var earlier *inventory.Report
		if err == nil {
			earlier, err = ReportOf(ctx, db, r)
		}
		if errors.Is(err, fault.NotFound) {
			break
		}
		if err != nil {
			return nil, err
		}
		report = report.FilledFrom(earlier)
	}
	return report, nil
}

// ReportOf reads and parses a run's report.
func ReportOf(ctx context.Context, db Store, r run.Run) (*inventory.Report, error) {
	body, err := db.ReportBody(ctx, r.ReportID)
	if err != nil {
		return nil, err
	}
	return inventory.Parse(body)
}
