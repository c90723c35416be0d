package store

import (
	"context"

	"muster/internal/hardware/identifier"
	"muster/internal/run"
)

// Sighting says that a node's reports from one source showed an identifier, from one time until another.
type Sighting struct {
	NodeUUID string          `db:"node_uuid"`
	Source   run.Source      `db:"source"`
	Kind     identifier.Kind `db:"kind"`
	Key      string          `db:"search_key"`
	Value    string          `db:"value"`
	Part     string          `db:"part"`
	Since    run.Time        `db:"since"`
	GoneAt   run.Time        `db:"gone_at"` // of the first report that lacked it; 0 while it is there
}

var selectSightings = selectFrom("identifiers", Sighting{})

const sameSighting = " WHERE node_uuid = ? AND source = ? AND kind = ? AND search_key = ? AND value = ?"

// Sightings returns those with one of the keys.
func (s *Store) Sightings(ctx context.Context, keys []string) ([]Sighting, error) {
	return listIn[Sighting](ctx, s, selectSightings+" WHERE search_key IN ", keys)
}

// saveIdentifiers writes only what differs from the node's last report, which is usually nothing.
func (s *Store) saveIdentifiers(ctx context.Context, r run.Run, machine identifier.Machine) error {
	var stored []Sighting
	if err := s.list(ctx, &stored, selectSightings+" WHERE node_uuid = ? AND source = ?", r.NodeUUID, r.Source()); err != nil {
		return err
	}
	parts := map[identifier.Identifier]string{} // by the identifier without its part
	for _, id := range machine.Identifiers {
		parts[identifier.Identifier{Kind: id.Kind, Key: id.Key, Value: id.Value}] = id.Part
	}
	for _, old := range stored {
		id := identifier.Identifier{Kind: old.Kind, Key: old.Key, Value: old.Value}
		part, isThere := parts[id]
		delete(parts, id)
		now := old
		switch {
		case isThere && old.GoneAt != 0:
			now.Part = part
			now.Since = r.ReportedAt
			now.GoneAt = 0
		case isThere:
			now.Part = part
		case old.GoneAt == 0 && !machine.HasGaps:
			now.GoneAt = r.ReportedAt
		}
		if now == old {
			continue
		}
		err := s.do(ctx, "UPDATE identifiers SET part = ?, since = ?, gone_at = ?"+sameSighting, now.Part, now.Since, now.GoneAt, old.NodeUUID, old.Source, old.Kind, old.Key, old.Value)
		if err != nil {
			return err
		}
	}
	var added []Sighting
	for id, part := range parts {
		added = append(added, Sighting{NodeUUID: r.NodeUUID, Source: r.Source(), Kind: id.Kind, Key: id.Key, Value: id.Value, Part: part, Since: r.ReportedAt})
	}
	return insertAll(ctx, s, "identifiers", added)
}
