package store

import (
	"context"

	"muster/internal/run"
)

// RunThatDiscovered finds the run that enrolled a machine.
func (s *Store) RunThatDiscovered(ctx context.Context, key string) (r run.Run, err error) {
	err = s.get(ctx, &r, selectRuns+" WHERE discovery_key = ? AND discovery_key <> ''", key)
	return r, err
}

// ReleaseDiscoveryKey lets the machine that a run discovered be discovered again. The run
// keeps a key of its own, by which retention spares it.
func (s *Store) ReleaseDiscoveryKey(ctx context.Context, runID string) error {
	return s.do(ctx, "UPDATE runs SET discovery_key = ? WHERE id = ?", "released/"+runID, runID)
}

// Discovered is how much discovery has stored.
type Discovered struct{ Nodes, Bytes int64 }

// CountDiscovered measures the nodes that discovery enrolled, and their first reports.
func (s *Store) CountDiscovered(ctx context.Context) (total Discovered, err error) {
	err = s.get(ctx, &total, `SELECT COUNT(*) AS nodes, COALESCE(SUM(size + COALESCE(LENGTH(logs), 0)), 0) AS bytes
		FROM runs JOIN reports ON reports.id = runs.report_id WHERE discovery_key <> ''`)
	return total, err
}

// DiscoveredAmong returns those of the nodes that discovery enrolled.
func (s *Store) DiscoveredAmong(ctx context.Context, nodeUUIDs []string) ([]string, error) {
	return listIn[string](ctx, s, "SELECT DISTINCT node_uuid FROM runs WHERE kind = '"+string(run.Discovery)+"' AND node_uuid IN ", nodeUUIDs)
}
