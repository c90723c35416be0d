package store

import (
	"context"

	"muster/internal/run"
)

// maxUnanswered is how many MACs' unanswered requests are kept, as anyone can send one.
const maxUnanswered = 1000

// BootStep is an event for the timeline of the run that expects a MAC to boot.
type BootStep struct {
	MAC   string
	Event run.Event
}

// RecordBootSteps is RecordBootStep for many, in one transaction.
func (s *Store) RecordBootSteps(ctx context.Context, steps []BootStep) error {
	return s.Atomically(ctx, func(tx *Store) error {
		for _, step := range steps {
			if err := tx.RecordBootStep(ctx, step.MAC, step.Event); err != nil {
				return err
			}
		}
		return nil
	})
}

// RecordUnanswered remembers requests, and forgets the oldest beyond maxUnanswered.
func (s *Store) RecordUnanswered(ctx context.Context, requests []run.UnansweredRequest) error {
	return s.Atomically(ctx, func(tx *Store) error {
		for _, request := range requests {
			err := tx.do(ctx, `INSERT INTO dhcp_unanswered (mac, relay, heard_at) VALUES (?, ?, ?)
				ON CONFLICT (mac) DO UPDATE SET relay = excluded.relay, heard_at = excluded.heard_at`, request.MAC, request.Relay, request.HeardAt)
			if err != nil {
				return err
			}
		}
		return tx.do(ctx, "DELETE FROM dhcp_unanswered WHERE heard_at <= (SELECT heard_at FROM dhcp_unanswered ORDER BY heard_at DESC LIMIT 1 OFFSET ?)", maxUnanswered)
	})
}

// UnansweredSince returns the requests that were last heard since a time, oldest first.
func (s *Store) UnansweredSince(ctx context.Context, since run.Time) (requests []run.UnansweredRequest, err error) {
	err = s.list(ctx, &requests, selectFrom("dhcp_unanswered", run.UnansweredRequest{})+" WHERE heard_at >= ? ORDER BY heard_at", since)
	return requests, err
}
