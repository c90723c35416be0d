// Package history reads what inspections have left: their data, their timelines, and what
// changed from one to the next. It changes nothing.
package history

import (
	"context"

	"muster/internal/config"
	"muster/internal/processing/reportmemory"
	"muster/internal/registry"
	"muster/internal/run"
	"muster/internal/store"
)

// Store holds the runs and what belongs to them.
type Store interface {
	reportmemory.Store

	LatestRun(ctx context.Context, nodeUUID string) (run.Run, error)
	RunsOf(ctx context.Context, nodeUUID string) ([]run.Run, error)
	LastReported(ctx context.Context, nodeUUID string, source run.Source) (run.Run, error)
	LastProcessed(ctx context.Context, nodeUUID string, source run.Source) (run.Run, error)

	Events(ctx context.Context, runID string) ([]run.Event, error)
	Result(ctx context.Context, runID string) (store.Result, error)
	ImportedData(ctx context.Context, runID string) ([]byte, error)
	RamdiskLogs(ctx context.Context, reportID string) ([]byte, error)
}

// Service answers questions about a node's runs. Each method takes the node's UUID or name.
type Service struct {
	Store    Store
	Nodes    registry.NodeFinder
	Temporal config.Temporal // for links to its Web UI
}

// findRun resolves a node's name, and has pick choose one of its runs.
func (s *Service) findRun(ctx context.Context, ident string, pick func(ctx context.Context, nodeUUID string) (run.Run, error)) (run.Run, error) {
	uuid, err := registry.UUIDOf(ctx, s.Nodes, ident)
	if err != nil {
		return run.Run{}, err
	}
	return pick(ctx, uuid)
}

// findRunFrom is findRun for a pick that takes a source.
func (s *Service) findRunFrom(ctx context.Context, ident string, source run.Source,
	pick func(ctx context.Context, nodeUUID string, source run.Source) (run.Run, error),
) (run.Run, error) {
	return s.findRun(ctx, ident, func(ctx context.Context, uuid string) (run.Run, error) { return pick(ctx, uuid, source) })
}
