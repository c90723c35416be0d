package store

import (
	"context"
	"slices"

	"muster/internal/run"
)

func (s *Store) addKeys(ctx context.Context, runID string, keys []run.LookupKey) error {
	for batch := range slices.Chunk(keys, 500) {
		var args []any
		for _, key := range batch {
			args = append(args, runID, key.Kind, key.Value)
		}
		if err := s.doLater(ctx, "lookup_keys", "INSERT INTO lookup_keys (run_id, kind, value) VALUES "+rowsOf(len(batch), 3)+" ON CONFLICT DO NOTHING", args...); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) dropKeys(ctx context.Context, runID string) error {
	return s.doLater(ctx, "lookup_keys", "DELETE FROM lookup_keys WHERE run_id = ?", runID)
}

// NodeKey is a lookup key with the node it leads to.
type NodeKey struct {
	run.LookupKey
	NodeUUID string `db:"node_uuid"`
	NodeName string `db:"node_name"`
}

// KeysMatching returns all the keys of the open runs that have one of these values.
func (s *Store) KeysMatching(ctx context.Context, values []string) (keys []NodeKey, err error) {
	if len(values) == 0 {
		return nil, nil
	}
	err = s.list(ctx, &keys, `SELECT k.kind, k.value, r.node_uuid, r.node_name FROM lookup_keys k JOIN runs r ON r.id = k.run_id
		WHERE k.run_id IN (SELECT run_id FROM lookup_keys WHERE value IN `+placeholders(len(values))+")", asArgs(values)...)
	return keys, err
}

// KeysOf returns an open run's lookup keys.
func (s *Store) KeysOf(ctx context.Context, runID string) (keys []run.LookupKey, err error) {
	err = s.list(ctx, &keys, "SELECT kind, value FROM lookup_keys WHERE run_id = ? ORDER BY kind DESC, value", runID)
	return keys, err
}
