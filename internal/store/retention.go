package store

import (
	"context"
	"slices"

	"muster/internal/run"
)

// expired selects finished runs that are too old or too many. It spares a node's latest
// run, the run that discovered it, and the newest run with each kind of data from each source.
// The oldest come first, as they lie side by side on disk.
const expired = `
SELECT id, node_uuid FROM (
    SELECT id, node_uuid, finished_at, latest, discovery_key, started_at,
        ROW_NUMBER() OVER (PARTITION BY node_uuid ORDER BY started_at DESC) AS position,
        MAX(CASE WHEN report_id <> '' THEN started_at ELSE 0 END) OVER same_source AS last_reported,
        MAX(CASE WHEN processed THEN started_at ELSE 0 END) OVER same_source AS last_processed,
        MAX(CASE WHEN accepted THEN started_at ELSE 0 END) OVER same_source AS last_accepted,
        MAX(CASE WHEN applied THEN started_at ELSE 0 END) OVER (PARTITION BY node_uuid) AS last_applied
    FROM runs
    WINDOW same_source AS (PARTITION BY node_uuid, ` + fromBMC + `)
) AS ranked
WHERE finished_at <> 0 AND NOT latest AND discovery_key = ''
    AND started_at NOT IN (last_reported, last_processed, last_accepted, last_applied)
    AND (finished_at < ? OR (? > 0 AND position > ?))
ORDER BY started_at`

// Prune removes the runs that finished before a time, or that lie beyond a node's newest
// keep (0: any number), with their reports. It returns how many.
func (s *Store) Prune(ctx context.Context, before run.Time, keep int) (int, error) {
	s = s.forMaintenance()
	var runs []run.Run
	if err := s.list(ctx, &runs, expired, before, keep, keep); err != nil {
		return 0, err
	}
	for batch := range slices.Chunk(runs, 100) {
		var ids, nodes []any
		for _, r := range batch {
			ids = append(ids, r.ID)
			nodes = append(nodes, r.NodeUUID)
		}
		err := s.Atomically(ctx, func(tx *Store) error {
			if err := tx.do(ctx, "DELETE FROM runs WHERE id IN "+placeholders(len(ids)), ids...); err != nil {
				return err
			}
			return tx.do(ctx, "DELETE FROM reports WHERE node_uuid IN "+placeholders(len(nodes))+
				" AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.node_uuid = reports.node_uuid AND runs.report_id = reports.id)", nodes...)
		})
		if err != nil {
			return 0, err
		}
	}
	return len(runs), nil
}
