package store

import (
	"context"

	"muster/internal/run"
)

// Followed is what ironic.follow has dealt with.
type Followed struct {
	// Since is when it dealt with its first inspection, or 0.
	Since run.Time
	// EndedAt holds, by node UUID, the end of the last inspection that it dealt with.
	EndedAt map[string]run.Time
}

// Followed returns what NoteFollowed has stored.
func (s *Store) Followed(ctx context.Context) (Followed, error) {
	var rows []struct {
		NodeUUID     string   `db:"node_uuid"`
		EndedAt      run.Time `db:"ended_at"`
		FirstNotedAt run.Time `db:"first_noted_at"`
	}
	if err := s.list(ctx, &rows, "SELECT node_uuid, ended_at, first_noted_at FROM followed_inspections ORDER BY first_noted_at"); err != nil {
		return Followed{}, err
	}
	followed := Followed{EndedAt: make(map[string]run.Time, len(rows))}
	if len(rows) > 0 {
		followed.Since = rows[0].FirstNotedAt
	}
	for _, row := range rows {
		followed.EndedAt[row.NodeUUID] = row.EndedAt
	}
	return followed, nil
}

// NoteFollowed notes that an inspection which Ironic ended at a time has been dealt with.
// It reports false if that one, or a later one, had been already.
func (s *Store) NoteFollowed(ctx context.Context, nodeUUID string, endedAt run.Time) (isNew bool, err error) {
	changed, err := s.exec(ctx, `INSERT INTO followed_inspections (node_uuid, ended_at, first_noted_at) VALUES (?, ?, ?)
		ON CONFLICT (node_uuid) DO UPDATE SET ended_at = excluded.ended_at WHERE followed_inspections.ended_at < excluded.ended_at`,
		nodeUUID, endedAt, run.Now())
	return changed > 0, err
}

// LastOwnRun returns the node's newest run in which Muster itself asked a source for an inventory.
func (s *Store) LastOwnRun(ctx context.Context, nodeUUID string, source run.Source) (r run.Run, err error) {
	var w where
	w.and("node_uuid = ?", nodeUUID)
	if source == run.FromBMC {
		w.and("kind = ?", run.OutOfBand)
	} else {
		w.and("kind IN (?, ?, ?)", run.Inspection, run.Discovery, run.InService)
	}
	err = s.get(ctx, &r, selectRuns+w.String()+" ORDER BY started_at DESC LIMIT 1", w.args...)
	return r, missing(err, "Muster has not inspected node %s%s", nodeUUID, fromSource(source))
}
