package store

import (
	"context"
	"errors"
	"strings"

	"muster/internal/node"
	"muster/internal/platform/fault"
)

// Shard is a name that nodes have in their field shard.
type Shard struct {
	Name  string `db:"shard" json:"name"`
	Count int    `db:"nodes" json:"count"`
}

// Shards lists the shards by name.
func (s *Store) Shards(ctx context.Context) ([]Shard, error) {
	shards := []Shard{}
	err := s.list(ctx, &shards, "SELECT shard, COUNT(*) AS nodes FROM nodes WHERE shard <> '' GROUP BY shard ORDER BY shard")
	return shards, err
}

// ChildrenOf returns the UUIDs of the nodes whose parent_node is this one's UUID or name, oldest first.
//
// It searches the documents, since a process of the previous release can set the field and would keep no index of it.
func (s *Store) ChildrenOf(ctx context.Context, parent node.Node) ([]string, error) {
	pattern := func(ident string) string {
		return "%" + escapeLike.Replace(strings.ToLower(`"parent_node":"`+ident+`"`)) + "%"
	}
	var rows []nodeRow
	err := s.list(ctx, &rows, `SELECT document, secrets FROM nodes
		WHERE LOWER(document) LIKE ? ESCAPE '!' OR LOWER(document) LIKE ? ESCAPE '!' ORDER BY created_at, uuid`,
		pattern(parent.UUID), pattern(parent.Label()))
	if err != nil {
		return nil, err
	}
	candidates, err := convert(rows, s.nodeFromRow)
	children := []string{}
	for _, n := range candidates {
		// The text may also have been in extra.
		if ident := n.Text("parent_node"); strings.EqualFold(ident, parent.UUID) || ident == parent.Label() {
			children = append(children, n.UUID)
		}
	}
	return children, err
}

// ClaimInstance fails if another node has the instance of n. No other claim of it passes until the transaction ends.
//
// A unique index cannot do this, as the previous release let nodes share an instance.
func (s *Store) ClaimInstance(ctx context.Context, n node.Node) error {
	instance := strings.ToLower(n.InstanceUUID)
	if !s.isSQLite() {
		if err := s.get(ctx, new(any), "SELECT pg_advisory_xact_lock(hashtext('instance_uuid'), hashtext(?))", instance); err != nil {
			return err
		}
	}
	var holder string
	err := s.get(ctx, &holder, "SELECT uuid FROM nodes WHERE LOWER(instance_uuid) = ? AND uuid <> ? LIMIT 1", instance, n.UUID)
	if errors.Is(err, fault.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return fault.Conflict.Errorf("instance %s is already on node %s", n.InstanceUUID, holder)
}
