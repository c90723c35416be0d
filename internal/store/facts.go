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
	_, err := s.saveNewest(ctx, factsTables[r.Source()], r, facts)
	return err
}

// Servers returns the facts of every node that has some from a source.
func (s *Store) Servers(ctx context.Context, source run.Source) ([]fleet.Server, error) {
	if source != run.BestSource {
		return s.serversFrom(ctx, source, "")
	}
	booted, err := s.serversFrom(ctx, run.FromRamdisk, "")
	if err != nil {
		return nil, err
	}
	others, err := s.serversFrom(ctx, run.FromBMC, " WHERE NOT EXISTS (SELECT 1 FROM facts WHERE facts.node_uuid = d.node_uuid)")
	return append(booted, others...), err
}

func (s *Store) serversFrom(ctx context.Context, source run.Source, condition string) ([]fleet.Server, error) {
	rows, err := s.nodeDocuments(ctx, factsTables[source], condition)
	if err != nil {
		return nil, err
	}
	return convert(rows, func(row nodeDocument) (server fleet.Server, err error) {
		server.UUID = row.NodeUUID
		server.FromBMC = source == run.FromBMC
		server.Label = cmp.Or(row.Name, row.NodeUUID)
		err = json.Unmarshal([]byte(row.Document), &server.Facts)
		return server, err
	})
}
