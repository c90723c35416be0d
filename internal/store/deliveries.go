package store

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/google/uuid"

	"muster/internal/platform/fault"
	"muster/internal/run"
)

// Subscribers names the receivers of each type of notice.
type Subscribers map[run.NoticeType][]string

// Subscribe makes the store write a delivery with each change that a receiver wants to hear of. Call it before the store is used.
func (s *Store) Subscribe(subscribers Subscribers) { s.subscribers = subscribers }

// notify is part of the transaction of what has happened.
func (s *Store) notify(ctx context.Context, kind run.NoticeType, data run.NoticeData) error {
	if len(s.subscribers[kind]) == 0 {
		return nil
	}
	now := run.Now()
	notice := run.Notice{ID: uuid.NewString(), Type: kind, Timestamp: now.Time(), Data: data}
	text, err := json.Marshal(notice)
	if err != nil {
		return err
	}
	var deliveries []run.Delivery
	for _, receiver := range s.subscribers[kind] {
		deliveries = append(deliveries, run.Delivery{Receiver: receiver, NoticeID: notice.ID, Notice: string(text), CreatedAt: now, DueAt: now})
	}
	return insertAll(ctx, s, "deliveries", deliveries)
}

func (s *Store) notifyOfEnd(ctx context.Context, r run.Run) error {
	if r.State == run.Errored {
		return s.notify(ctx, run.RunFailed, r.NoticeData())
	}
	return s.notify(ctx, run.RunFinished, r.NoticeData())
}

func (s *Store) notifyOfBatch(ctx context.Context, before, b run.Batch) error {
	var kind run.NoticeType
	switch {
	case before.Open() && !b.Open():
		kind = run.BatchEnded
	case before.Reason == "" && b.Reason != "":
		kind = run.BatchHasPaused
	default:
		return nil
	}
	counts, err := s.CountMembers(ctx, b.ID)
	if err != nil {
		return err
	}
	return s.notify(ctx, kind, run.NoticeData{
		Batch: &run.NoticeBatch{ID: b.ID, State: b.State, Reason: b.Reason, Selection: b.Selection, Schedule: b.Schedule, Counts: counts},
	})
}

// ClaimDelivery returns the receiver's delivery that has been due longest, and keeps it from
// other processes for a while. It reports false if there is none, or another process was quicker.
func (s *Store) ClaimDelivery(ctx context.Context, receiver string, hold time.Duration) (d run.Delivery, claimed bool, err error) {
	err = s.get(ctx, &d, selectFrom("deliveries", d)+" WHERE receiver = ? AND due_at <= ? ORDER BY due_at LIMIT 1", receiver, run.Now())
	if errors.Is(err, fault.NotFound) {
		return d, false, nil
	}
	if err != nil {
		return d, false, err
	}
	changed, err := s.exec(ctx, "UPDATE deliveries SET due_at = ? WHERE receiver = ? AND notice_id = ? AND due_at = ?", run.Now().Add(hold), receiver, d.NoticeID, d.DueAt)
	return d, changed == 1, err
}

// PostponeDelivery notes an attempt that failed.
func (s *Store) PostponeDelivery(ctx context.Context, d run.Delivery, pause time.Duration) error {
	return s.do(ctx, "UPDATE deliveries SET attempts = ?, due_at = ? WHERE receiver = ? AND notice_id = ?", d.Attempts+1, run.Now().Add(pause), d.Receiver, d.NoticeID)
}

// RemoveDelivery removes one that has been taken.
func (s *Store) RemoveDelivery(ctx context.Context, d run.Delivery) error {
	return s.do(ctx, "DELETE FROM deliveries WHERE receiver = ? AND notice_id = ?", d.Receiver, d.NoticeID)
}

// DropDeliveries removes those made before a time, and returns how many.
func (s *Store) DropDeliveries(ctx context.Context, before run.Time) (int, error) {
	removed, err := s.forMaintenance().exec(ctx, "DELETE FROM deliveries WHERE created_at < ?", before)
	return int(removed), err
}

// OldestDelivery returns when the oldest that is waiting was made, or 0.
func (s *Store) OldestDelivery(ctx context.Context) (at run.Time, err error) {
	err = s.get(ctx, &at, "SELECT COALESCE(MIN(created_at), 0) FROM deliveries")
	return at, err
}
