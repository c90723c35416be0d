package store

import (
	"context"

	"muster/internal/run"
)

// AddPendingStart records that a request to inspect a node has arrived, and has no run yet.
func (s *Store) AddPendingStart(ctx context.Context, nodeUUID string, at run.Time) error {
	return s.do(ctx, "INSERT INTO announced_starts (node_uuid, at) VALUES (?, ?) ON CONFLICT (node_uuid) DO UPDATE SET at = excluded.at", nodeUUID, at)
}

// RemovePendingStart removes that record, and with it any that a dead process left before a time.
func (s *Store) RemovePendingStart(ctx context.Context, nodeUUID string, at, staleBefore run.Time) error {
	return s.do(ctx, "DELETE FROM announced_starts WHERE node_uuid = ? AND at = ? OR at < ?", nodeUUID, at, staleBefore)
}

// PendingStart returns when the node's pending start arrived, or 0 if none has since a time.
func (s *Store) PendingStart(ctx context.Context, nodeUUID string, since run.Time) (at run.Time, err error) {
	err = s.get(ctx, &at, "SELECT COALESCE(MAX(at), 0) FROM announced_starts WHERE node_uuid = ? AND at >= ?", nodeUUID, since)
	return at, err
}
