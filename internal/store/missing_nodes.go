package store

import (
	"context"

	"muster/internal/platform/fault"
	"muster/internal/run"
)

// MissingNode is a node that has runs here, and that Ironic has not shown since a time.
type MissingNode struct {
	UUID  string   `db:"node_uuid"`
	Name  string   `db:"node_name"` // as it was at the node's latest run
	Since run.Time `db:"since"`
}

// markHolds is the test that a mark still applies to the run r. A node that has begun a run since was shown to us then.
const markHolds = "r.node_uuid = missing_nodes.node_uuid AND r.latest AND r.started_at <= missing_nodes.since"

// MissingNodes returns the nodes that are marked as missing, those missing longest first.
func (s *Store) MissingNodes(ctx context.Context) (nodes []MissingNode, err error) {
	err = s.list(ctx, &nodes, "SELECT r.node_uuid, r.node_name, since FROM missing_nodes JOIN runs r ON "+markHolds+" ORDER BY since, r.node_uuid")
	return nodes, err
}

// MarkMissing marks a node as missing since a time, in place of any earlier mark.
func (s *Store) MarkMissing(ctx context.Context, nodeUUID string, since run.Time) error {
	return s.do(ctx, "INSERT INTO missing_nodes (node_uuid, since) VALUES (?, ?) ON CONFLICT (node_uuid) DO UPDATE SET since = excluded.since", nodeUUID, since)
}

// UnmarkMissing removes a node's mark.
func (s *Store) UnmarkMissing(ctx context.Context, nodeUUID string) error {
	return s.do(ctx, "DELETE FROM missing_nodes WHERE node_uuid = ?", nodeUUID)
}

// DropStaleMarks removes the marks that no longer apply.
func (s *Store) DropStaleMarks(ctx context.Context) error {
	return s.do(ctx, "DELETE FROM missing_nodes WHERE NOT EXISTS (SELECT 1 FROM runs r WHERE "+markHolds+")")
}

// RenewMarks counts every missing node as missing from now.
func (s *Store) RenewMarks(ctx context.Context) error {
	return s.do(ctx, "UPDATE missing_nodes SET since = ? WHERE EXISTS (SELECT 1 FROM runs r WHERE "+markHolds+")", run.Now())
}

// ForgetMissing is Forget for a node whose mark is still the one given. Otherwise it is fault.Locked.
func (s *Store) ForgetMissing(ctx context.Context, n MissingNode) error {
	return s.Atomically(ctx, func(tx *Store) error {
		removed, err := tx.exec(ctx, "DELETE FROM missing_nodes WHERE node_uuid = ? AND since = ? AND EXISTS (SELECT 1 FROM runs r WHERE "+markHolds+")", n.UUID, n.Since)
		if err != nil {
			return err
		}
		if removed == 0 {
			return fault.Locked.Errorf("node %s has changed meanwhile; list the missing nodes again", n.UUID)
		}
		return tx.Forget(ctx, n.UUID)
	})
}

// FirstRunTimes returns when each node's oldest run began, in order of time.
func (s *Store) FirstRunTimes(ctx context.Context) (times []run.Time, err error) {
	err = s.list(ctx, &times, "SELECT MIN(started_at) FROM runs GROUP BY node_uuid ORDER BY 1")
	return times, err
}
