package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"muster/internal/hardware/health"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// saveHealth replaces what stands of a node's health, unless a later run has written it.
func (s *Store) saveHealth(ctx context.Context, r run.Run, record health.Record) error {
	saved, err := s.saveNewest(ctx, "health", r, record)
	if err != nil || !saved {
		return err
	}
	if err := s.do(ctx, "DELETE FROM speeds WHERE node_uuid = ?", r.NodeUUID); err != nil {
		return err
	}
	for _, speed := range record.Speeds {
		if err := s.do(ctx, "INSERT INTO speeds (node_uuid, like_parts, value) VALUES (?, ?, ?)", r.NodeUUID, speed.Like, speed.Value); err != nil {
			return err
		}
	}
	return nil
}

// Health returns what stands of a node's health. It is nil if none was ever measured.
func (s *Store) Health(ctx context.Context, nodeUUID string) (*health.Record, error) {
	var document string
	err := s.get(ctx, &document, "SELECT document FROM health WHERE node_uuid = ?", nodeUUID)
	if errors.Is(err, fault.NotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var record health.Record
	return &record, json.Unmarshal([]byte(document), &record)
}

// PeersOf returns a node's speeds, with those of the like parts in every other node.
func (s *Store) PeersOf(ctx context.Context, nodeUUID string, speeds []health.Speed) (health.Peers, error) {
	peers := health.Peers{}
	peers.Add(speeds)
	for like, own := range peers {
		var others []float64
		if err := s.list(ctx, &others, "SELECT value FROM speeds WHERE like_parts = ? AND node_uuid <> ?", like, nodeUUID); err != nil {
			return nil, err
		}
		peers[like] = append(own, others...)
	}
	return peers, nil
}

// NodeHealth is one node's record.
type NodeHealth struct {
	UUID   string
	Label  string // its name, or else its UUID
	Record health.Record
}

// FleetHealth returns the record of every node that has one.
func (s *Store) FleetHealth(ctx context.Context) ([]NodeHealth, error) {
	return s.healthWhere(ctx, "")
}

// TestedHealth returns the record of every node that has speeds.
func (s *Store) TestedHealth(ctx context.Context) ([]NodeHealth, error) {
	return s.healthWhere(ctx, " WHERE d.node_uuid IN (SELECT node_uuid FROM speeds)")
}

// SpeedsVersion changes whenever any speed does.
func (s *Store) SpeedsVersion(ctx context.Context) (string, error) {
	var totals struct {
		Count int64 `db:"count"`
		Sum   int64 `db:"sum"`
	}
	// Each run that writes a node's speeds has a later start. The remainder keeps the sum from overflowing.
	err := s.get(ctx, &totals, "SELECT COUNT(*) AS count, COALESCE(SUM(started_at % 1000000007), 0) AS sum FROM health WHERE node_uuid IN (SELECT node_uuid FROM speeds)")
	return fmt.Sprint(totals), err
}

func (s *Store) healthWhere(ctx context.Context, condition string) ([]NodeHealth, error) {
	rows, err := s.nodeDocuments(ctx, "health", condition)
	if err != nil {
		return nil, err
	}
	return convert(rows, func(row nodeDocument) (n NodeHealth, err error) {
		n.UUID = row.NodeUUID
		n.Label = cmp.Or(row.Name, row.NodeUUID)
		err = json.Unmarshal([]byte(row.Document), &n.Record)
		return n, err
	})
}
