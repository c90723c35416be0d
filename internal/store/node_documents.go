package store

import (
	"context"
	"encoding/json"

	"muster/internal/run"
)

// The tables facts, bmc_facts and health each hold one document for a node, from its newest run that made one.

// saveNewest replaces a node's document. It reports false if a later run has written it.
func (s *Store) saveNewest(ctx context.Context, table string, r run.Run, value any) (bool, error) {
	document, err := json.Marshal(value)
	if err != nil {
		return false, err
	}
	changed, err := s.exec(ctx, `INSERT INTO `+table+` AS stored (node_uuid, run_id, started_at, document) VALUES (?, ?, ?, ?) ON CONFLICT (node_uuid) DO UPDATE
		SET run_id = excluded.run_id, started_at = excluded.started_at, document = excluded.document
		WHERE stored.started_at <= excluded.started_at`, r.NodeUUID, r.ID, r.StartedAt, string(document))
	return changed > 0, err
}

type nodeDocument struct {
	NodeUUID string `db:"node_uuid"`
	Name     string `db:"name"` // of a node in Ironic, the one that it had at its latest run
	Document string `db:"document"`
}

// nodeDocuments reads a table, which a condition knows as d.
func (s *Store) nodeDocuments(ctx context.Context, table, condition string) (rows []nodeDocument, err error) {
	err = s.forFleet().list(ctx, &rows, `SELECT d.node_uuid, COALESCE(nodes.name, runs.node_name, '') AS name, d.document FROM `+table+` d
		LEFT JOIN nodes ON nodes.uuid = d.node_uuid
		LEFT JOIN runs ON runs.node_uuid = d.node_uuid AND runs.latest`+condition)
	return rows, err
}
