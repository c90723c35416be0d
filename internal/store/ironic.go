package store

import (
	"context"
	"slices"

	"muster/internal/run"
)

// AnnounceStart records that a request to inspect a node has arrived.
func (s *Store) AnnounceStart(ctx context.Context, nodeUUID string, at run.Time) error {
	return s.do(ctx, "INSERT INTO announced_starts VALUES (?, ?) ON CONFLICT (node_uuid) DO UPDATE SET at = excluded.at", nodeUUID, at)
}

// WithdrawStart ends an announcement, and with it any that a dead process left before a time.
func (s *Store) WithdrawStart(ctx context.Context, nodeUUID string, at, staleBefore run.Time) error {
	return s.do(ctx, "DELETE FROM announced_starts WHERE node_uuid = ? AND at = ? OR at < ?", nodeUUID, at, staleBefore)
}

// AnnouncedStart returns when a start of the node was announced, or 0 if none has been since a time.
func (s *Store) AnnouncedStart(ctx context.Context, nodeUUID string, since run.Time) (at run.Time, err error) {
	err = s.get(ctx, &at, "SELECT COALESCE(MAX(at), 0) FROM announced_starts WHERE node_uuid = ? AND at >= ?", nodeUUID, since)
	return at, err
}

// DiscoveredAmong returns those of the nodes that discovery enrolled.
func (s *Store) DiscoveredAmong(ctx context.Context, nodeUUIDs []string) (discovered []string, err error) {
	for batch := range slices.Chunk(nodeUUIDs, 500) {
		var found []string
		if err := s.list(ctx, &found, "SELECT DISTINCT node_uuid FROM runs WHERE kind = ? AND node_uuid IN "+marks(len(batch)),
			append([]any{run.Discovery}, anys(batch)...)...); err != nil {
			return nil, err
		}
		discovered = append(discovered, found...)
	}
	return discovered, nil
}
