package store

import (
	"cmp"
	"context"
	"encoding/json"

	"muster/internal/hardware/fleet"
	"muster/internal/run"
)

// saveFacts replaces a node's facts, unless a later run has written them.
func (s *Store) saveFacts(ctx context.Context, r run.Run, facts fleet.Facts) error {
	document, err := json.Marshal(facts)
	if err != nil {
		return err
	}
	return s.do(ctx, `INSERT INTO facts (node_uuid, run_id, started_at, document) VALUES (?, ?, ?, ?) ON CONFLICT (node_uuid) DO UPDATE
		SET run_id = excluded.run_id, started_at = excluded.started_at, document = excluded.document
		WHERE facts.started_at <= excluded.started_at`, r.NodeUUID, r.ID, r.StartedAt, string(document))
}

// Servers returns the facts of every node that has some. A node in Ironic has the name it had at its latest run.
func (s *Store) Servers(ctx context.Context) ([]fleet.Server, error) {
	type factsRow struct {
		NodeUUID string `db:"node_uuid"`
		Name     string `db:"name"`
		Document string `db:"document"`
	}
	var rows []factsRow
	err := s.list(ctx, &rows, `SELECT facts.node_uuid, COALESCE(nodes.name, runs.node_name, '') AS name, facts.document FROM facts
		LEFT JOIN nodes ON nodes.uuid = facts.node_uuid
		LEFT JOIN runs ON runs.node_uuid = facts.node_uuid AND runs.latest`)
	if err != nil {
		return nil, err
	}
	return convert(rows, func(row factsRow) (server fleet.Server, err error) {
		server.UUID = row.NodeUUID
		server.Label = cmp.Or(row.Name, row.NodeUUID)
		err = json.Unmarshal([]byte(row.Document), &server.Facts)
		return server, err
	})
}
