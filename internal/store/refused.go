package store

import (
	"context"
	"encoding/json"

	"muster/internal/run"
)

// AddRefusal remembers a refused report, and forgets all but the newest keep.
func (s *Store) AddRefusal(ctx context.Context, refusal run.Refusal, keep int) error {
	now := run.Now()
	refusal.At = now.Time()
	document, err := json.Marshal(refusal)
	if err != nil {
		return err
	}
	return s.Atomically(ctx, func(tx *Store) error {
		if err := tx.do(ctx, "INSERT INTO refused_reports (at, document) VALUES (?, ?)", now, string(document)); err != nil {
			return err
		}
		return tx.do(ctx, "DELETE FROM refused_reports WHERE at <= (SELECT at FROM refused_reports ORDER BY at DESC LIMIT 1 OFFSET ?)", keep)
	})
}

// Refusals returns the reports refused since a time, newest first.
func (s *Store) Refusals(ctx context.Context, since run.Time, limit int) ([]run.Refusal, error) {
	var documents []string
	if err := s.list(ctx, &documents, "SELECT document FROM refused_reports WHERE at >= ? ORDER BY at DESC LIMIT ?", since, limit); err != nil {
		return nil, err
	}
	return convert(documents, func(document string) (refusal run.Refusal, err error) {
		err = json.Unmarshal([]byte(document), &refusal)
		return refusal, err
	})
}
