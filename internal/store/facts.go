package store

import (
	"cmp"
	"context"
	"encoding/json"

	"muster/internal/hardware/fleet"
	"muster/internal/run"
)

// factsTables names the table that has each source's facts.
var factsTables = map[run.Source]string{run.FromRamdisk: "facts", run.FromBMC: "bmc_facts"}

// saveFacts replaces a node's facts from the run's source, unless a later run has written them.
func (s *Store) saveFacts(ctx context.Context, r run.Run, facts fleet.Facts) error {
	document, err := json.Marshal(facts)
	if err != nil {
		return err
	}
	return s.do(ctx, `INSERT INTO `+factsTables[r.Source()]+` AS facts (node_uuid, run_id, started_at, document) VALUES (?, ?, ?, ?) ON CONFLICT (node_uuid) DO UPDATE
		SET run_id = excluded.run_id, started_at = excluded.started_at, document = excluded.document
		WHERE facts.started_at <= excluded.started_at`, r.NodeUUID, r.ID, r.StartedAt, string(document))
}

// Servers returns the facts of every node that has some from a source. A node in Ironic has the name it had at its latest run.
func (s *Store) Servers(ctx context.Context, source run.Source) ([]fleet.Server, error) {
	if source != run.BestSource {
		return s.serversFrom(ctx, source, "")
	}
	booted, err := s.serversFrom(ctx, run.FromRamdisk, "")
	if err != nil {
		return nil, err
	}
	others, err := s.serversFrom(ctx, run.FromBMC, " WHERE NOT EXISTS (SELECT 1 FROM facts WHERE facts.node_uuid = f.node_uuid)")
	return append(booted, others...), err
}

func (s *Store) serversFrom(ctx context.Context, source run.Source, condition string) ([]fleet.Server, error) {
	type factsRow struct {
		NodeUUID string `db:"node_uuid"`
		Name     string `db:"name"`
		Document string `db:"document"`
	}
	var rows []factsRow
	err := s.list(ctx, &rows, `SELECT f.node_uuid, COALESCE(nodes.name, runs.node_name, '') AS name, f.document FROM `+factsTables[source]+` f
		LEFT JOIN nodes ON nodes.uuid = f.node_uuid
		LEFT JOIN runs ON runs.node_uuid = f.node_uuid AND runs.latest`+condition)
	if err != nil {
		return nil, err
	}
	return convert(rows, func(row factsRow) (server fleet.Server, err error) {
		server.UUID = row.NodeUUID
		server.FromBMC = source == run.FromBMC
		server.Label = cmp.Or(row.Name, row.NodeUUID)
		err = json.Unmarshal([]byte(row.Document), &server.Facts)
		return server, err
	})
}
