package store

import (
	"context"
	"errors"

	"muster/internal/platform/fault"
	"muster/internal/run"
)

var selectMedia = selectFrom("run_media", run.Media{})

// AddMedia records that a new run boots by virtual media.
func (s *Store) AddMedia(ctx context.Context, m run.Media) error {
	return s.insertOrRace(ctx, "run_media", m)
}

// Media returns a run's ISO. It is the zero Media if the run has none.
func (s *Store) Media(ctx context.Context, runID string) (m run.Media, err error) {
	err = s.get(ctx, &m, selectMedia+" WHERE run_id = ?", runID)
	if errors.Is(err, fault.NotFound) {
		return run.Media{}, nil
	}
	return m, err
}

// MediaNamed finds an ISO by its file name.
func (s *Store) MediaNamed(ctx context.Context, file string) (m run.Media, err error) {
	err = s.get(ctx, &m, selectMedia+" WHERE file = ?", file)
	return m, err
}

// MediaToEject returns the ISOs, of any of a node's runs, that its BMC may still hold.
func (s *Store) MediaToEject(ctx context.Context, nodeUUID string) (all []run.Media, err error) {
	err = s.list(ctx, &all, selectMedia+" WHERE owes_eject AND run_id IN (SELECT id FROM runs WHERE node_uuid = ?)", nodeUUID)
	return all, err
}

// MarkInserting is committed just before the insert. It reports false if the run no longer wants a boot.
// So a run that replaces this one sees every ISO that it may have to eject.
func (s *Store) MarkInserting(ctx context.Context, runID string) (bool, error) {
	r, _, err := s.changeRun(ctx, runID, func(tx *Store, r *run.Run) (bool, error) {
		if r.Decided() {
			return false, nil
		}
		return false, tx.do(ctx, "UPDATE run_media SET owes_eject = TRUE WHERE run_id = ?", runID)
	})
	return !r.Decided(), err
}

// MarkFetched records the event, for the first fetch only.
func (s *Store) MarkFetched(ctx context.Context, runID string, event run.Event) error {
	return s.Atomically(ctx, func(tx *Store) error {
		changed, err := tx.exec(ctx, "UPDATE run_media SET fetched = TRUE WHERE run_id = ? AND NOT fetched", runID)
		if err != nil {
			return err
		}
		if changed == 0 {
			return nil
		}
		return tx.Record(ctx, runID, event)
	})
}

// MarkEjected clears what these ISOs owe, and records the event for the run that ejected them.
func (s *Store) MarkEjected(ctx context.Context, runID string, ejected []run.Media, event run.Event) error {
	return s.Atomically(ctx, func(tx *Store) error {
		for _, m := range ejected {
			if err := tx.do(ctx, "UPDATE run_media SET owes_eject = FALSE WHERE run_id = ?", m.RunID); err != nil {
				return err
			}
		}
		return tx.Record(ctx, runID, event)
	})
}
