package store

import (
	"context"
	"strings"
)

// SetSheetMACs replaces the MACs that an import gave a node.
func (s *Store) SetSheetMACs(ctx context.Context, nodeUUID string, macs []string) error {
	return s.do(ctx, `INSERT INTO sheet_macs AS stored (node_uuid, macs) VALUES (?, ?)
		ON CONFLICT (node_uuid) DO UPDATE SET macs = excluded.macs WHERE stored.macs <> excluded.macs`, nodeUUID, strings.Join(macs, " "))
}

// SheetMACs returns those of one node.
func (s *Store) SheetMACs(ctx context.Context, nodeUUID string) ([]string, error) {
	var macs string
	err := s.get(ctx, &macs, "SELECT COALESCE(MAX(macs), '') FROM sheet_macs WHERE node_uuid = ?", nodeUUID)
	return strings.Fields(macs), err
}

// AllSheetMACs returns those of every node, by its UUID.
func (s *Store) AllSheetMACs(ctx context.Context) (map[string][]string, error) {
	var rows []struct {
		NodeUUID string `db:"node_uuid"`
		MACs     string `db:"macs"`
	}
	err := s.forFleet().list(ctx, &rows, "SELECT node_uuid, macs FROM sheet_macs")
	byUUID := make(map[string][]string, len(rows))
	for _, row := range rows {
		byUUID[row.NodeUUID] = strings.Fields(row.MACs)
	}
	return byUUID, err
}
