package store

import (
	"context"

	"muster/internal/node/audit"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

var (
	selectBatches = selectFrom("batches", run.Batch{})
	selectMembers = selectFrom("batch_members", run.Member{})
)

// AddBatch stores a new batch with its members.
func (s *Store) AddBatch(ctx context.Context, b run.Batch, members []run.Member) error {
	return s.Atomically(ctx, func(tx *Store) error {
		if err := tx.insertOrRace(ctx, "batches", b); err != nil {
			return err
		}
		tx.notes.add("batch %s started, by the %s method and %d at once, on %s", b.ID, b.Method, b.AtOnce, audit.Text(b.Selection))
		tx.noteMembers(members)
		return insertAll(ctx, tx, "batch_members", members)
	})
}

// noteMembers names in the audit trail those members that the batch has yet to finish with.
func (s *Store) noteMembers(members []run.Member) {
	for _, m := range members {
		if m.State == run.MemberPending || m.State == run.MemberRunning {
			s.notes.addNode(m.NodeUUID, m.NodeName, "")
		}
	}
}

// Batch finds a batch by its ID.
func (s *Store) Batch(ctx context.Context, id string) (b run.Batch, err error) {
	err = s.get(ctx, &b, selectBatches+" WHERE id = ?", id)
	return b, missing(err, "batch %.64s was not found", id)
}

// Batches returns the newest batches.
func (s *Store) Batches(ctx context.Context, limit int) (batches []run.Batch, err error) {
	err = s.list(ctx, &batches, selectBatches+" ORDER BY started_at DESC LIMIT ?", limit)
	return batches, err
}

// OpenBatches returns every batch that has work left.
func (s *Store) OpenBatches(ctx context.Context) (batches []run.Batch, err error) {
	err = s.list(ctx, &batches, selectBatches+" WHERE finished_at = 0")
	return batches, err
}

// MarkBatchDelivered records that Temporal has been told of this version of a batch.
func (s *Store) MarkBatchDelivered(ctx context.Context, b run.Batch) error {
	return s.do(ctx, "UPDATE batches SET delivered = ? WHERE id = ? AND delivered < ?", b.Version, b.ID, b.Version)
}

// ChangeBatch lets edit work on a batch and its members under the batch's lock, and returns the result.
func (s *Store) ChangeBatch(ctx context.Context, id string, edit func(tx *Store, b *run.Batch) error) (b run.Batch, err error) {
	err = s.Atomically(ctx, func(tx *Store) error {
		if err := tx.get(ctx, &b, selectBatches+" WHERE id = ?"+tx.forUpdate(), id); err != nil {
			return missing(err, "batch %.64s was not found", id)
		}
		before := b
		var members []run.Member // as they were, since an abort skips them
		if tx.notes != nil {
			if members, err = tx.Members(ctx, id, MemberPage{}); err != nil {
				return err
			}
		}
		if err := edit(tx, &b); err != nil {
			return err
		}
		if b.State != before.State {
			tx.notes.add("batch %s: %s -> %s", id, before.State, b.State)
			tx.noteMembers(members)
		}
		if err := tx.notifyOfBatch(ctx, before, b); err != nil {
			return err
		}
		return tx.update(ctx, "batches", before, b)
	})
	return b, err
}

// CountMembers counts a batch's members by state.
func (s *Store) CountMembers(ctx context.Context, batchID string) (counts run.Counts, err error) {
	var rows []struct {
		State run.MemberState
		Count int
	}
	err = s.list(ctx, &rows, "SELECT state, COUNT(*) AS count FROM batch_members WHERE batch_id = ? GROUP BY state", batchID)
	for _, row := range rows {
		counts.Add(row.State, row.Count)
	}
	return counts, err
}

// MemberPage selects some of a batch's members, in their order.
type MemberPage struct {
	State     run.MemberState // empty is any
	After     int             // a position; the first is 1
	Limit     int             // 0 is all
	SkipRacks []string
}

// Members returns one page of a batch's members.
func (s *Store) Members(ctx context.Context, batchID string, page MemberPage) (members []run.Member, err error) {
	var w where
	w.and("batch_id = ? AND position > ?", batchID, page.After)
	if page.State != "" {
		w.and("state = ?", page.State)
	}
	if len(page.SkipRacks) > 0 {
		w.and("rack NOT IN "+placeholders(len(page.SkipRacks)), asArgs(page.SkipRacks)...)
	}
	query := selectMembers + w.String() + " ORDER BY position"
	if page.Limit > 0 {
		query += " LIMIT ?"
		w.args = append(w.args, page.Limit)
	}
	err = s.list(ctx, &members, query, w.args...)
	return members, err
}

// CountRunning counts a batch's running members: all of them, and those in one rack.
func (s *Store) CountRunning(ctx context.Context, batchID, rack string) (all, inRack int, err error) {
	var row struct{ Total, Racked int }
	err = s.get(ctx, &row, "SELECT COUNT(*) AS total, COUNT(CASE WHEN rack = ? THEN 1 END) AS racked FROM batch_members WHERE batch_id = ? AND state = ?",
		rack, batchID, run.MemberRunning)
	return row.Total, row.Racked, err
}

// MoveMember saves a member that was in the state from. It is fault.Conflict if it no longer is.
func (s *Store) MoveMember(ctx context.Context, m run.Member, from run.MemberState) error {
	moved, err := s.exec(ctx, "UPDATE batch_members SET state = ?, run_id = ?, reason = ?, started_at = ?, finished_at = ? WHERE batch_id = ? AND position = ? AND state = ?",
		m.State, m.RunID, m.Reason, m.StartedAt, m.FinishedAt, m.BatchID, m.Position, from)
	if err == nil && moved == 0 {
		return fault.Conflict.Errorf("node %s is no longer %s in batch %s", m.Label(), from, m.BatchID)
	}
	return err
}

// SkipPending skips every member that has not started.
func (s *Store) SkipPending(ctx context.Context, batchID, reason string) error {
	return s.do(ctx, "UPDATE batch_members SET state = ?, reason = ?, finished_at = ? WHERE batch_id = ? AND state = ?",
		run.MemberSkipped, reason, run.Now(), batchID, run.MemberPending)
}

// RunsByID returns those of these runs that exist.
func (s *Store) RunsByID(ctx context.Context, ids []string) (map[string]run.Run, error) {
	runs, err := listIn[run.Run](ctx, s, selectRuns+" WHERE id IN ", ids)
	byID := make(map[string]run.Run, len(runs))
	for _, r := range runs {
		byID[r.ID] = r
	}
	return byID, err
}

// MeanMemberTime returns how long a batch's members that have run took, in microseconds. It is 0 if none has ended.
func (s *Store) MeanMemberTime(ctx context.Context, batchID string) (mean float64, err error) {
	err = s.get(ctx, &mean, "SELECT COALESCE(AVG(finished_at - started_at), 0) FROM batch_members WHERE batch_id = ? AND state IN (?, ?) AND run_id <> ''",
		batchID, run.MemberFinished, run.MemberFailed)
	return mean, err
}

// LongestRackQueue returns the most members that are pending or running in one rack.
func (s *Store) LongestRackQueue(ctx context.Context, batchID string) (longest int, err error) {
	err = s.get(ctx, &longest, `SELECT COALESCE(MAX(queued), 0) FROM
		(SELECT COUNT(*) AS queued FROM batch_members WHERE batch_id = ? AND state IN (?, ?) GROUP BY rack) AS racks`, batchID, run.MemberPending, run.MemberRunning)
	return longest, err
}

// PruneBatches removes the batches that ended before a time, and returns how many.
func (s *Store) PruneBatches(ctx context.Context, before run.Time) (int, error) {
	removed, err := s.forMaintenance().exec(ctx, "DELETE FROM batches WHERE finished_at <> 0 AND finished_at < ?", before)
	return int(removed), err
}
