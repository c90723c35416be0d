package store

import (
	"context"
	"errors"
	"strings"

	"muster/internal/node"
	"muster/internal/node/summary"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// A summary row is written in the transaction of what it sums up. It is the last row that
// a transaction locks, after the run's and the node's.

var (
	summaryFields   = fieldsOf(summary.Row{})
	selectSummaries = selectFrom("summaries", summary.Row{})
)

// Summaries returns every row, with its UUID, its name and these columns. With onlyLocal
// it leaves out the rows that have no node in our database.
func (s *Store) Summaries(ctx context.Context, columns []string, onlyLocal bool) (rows []summary.Row, err error) {
	query := "SELECT " + strings.Join(append([]string{"node_uuid", "name"}, columns...), ", ") + " FROM summaries"
	if onlyLocal {
		query += " WHERE provision_state <> ''"
	}
	err = s.forFleet().list(ctx, &rows, query)
	return rows, err
}

// SummariesOf returns a row for each of these nodes, by its UUID.
func (s *Store) SummariesOf(ctx context.Context, uuids []string) (map[string]summary.Row, error) {
	byUUID := make(map[string]summary.Row, len(uuids))
	for _, uuid := range uuids {
		byUUID[uuid] = summary.New(uuid)
	}
	rows, err := listIn[summary.Row](ctx, s, selectSummaries+" WHERE node_uuid IN ", uuids)
	for _, row := range rows {
		byUUID[row.UUID] = row
	}
	return byUUID, err
}

// lockSummary returns a node's row, which it adds if there is none.
func (s *Store) lockSummary(ctx context.Context, uuid string) (summary.Row, error) {
	row := summary.New(uuid)
	err := s.get(ctx, &row, selectSummaries+" WHERE node_uuid = ?"+s.forUpdate(), uuid)
	if errors.Is(err, fault.NotFound) {
		err = s.insertOrRace(ctx, "summaries", row)
	}
	return row, err
}

// changeVerdict edits a locked row, and tells the webhooks if its verdict has changed.
func (s *Store) changeVerdict(ctx context.Context, before summary.Row, notice run.NoticeData, edit func(*summary.Row) error) error {
	after := before
	if err := edit(&after); err != nil {
		return err
	}
	if err := s.saveSummary(ctx, before, after); err != nil {
		return err
	}
	if before.Verdict == after.Verdict {
		return nil
	}
	notice.Verdict = &run.NoticeVerdict{From: string(before.Verdict), To: string(after.Verdict)}
	return s.notify(ctx, run.VerdictChanged, notice)
}

// changeSummaryBy is changeVerdict in a run's transaction.
func (s *Store) changeSummaryBy(ctx context.Context, r run.Run, edit func(*summary.Row) error) error {
	row, err := s.lockSummary(ctx, r.NodeUUID)
	if err != nil {
		return err
	}
	return s.changeVerdict(ctx, row, r.NoticeData(), edit)
}

func (s *Store) summariseNode(ctx context.Context, n node.Node) error {
	return s.Atomically(ctx, func(tx *Store) error {
		row, err := tx.lockSummary(ctx, n.UUID)
		if err != nil {
			return err
		}
		return tx.saveSummary(ctx, row, row.With(n))
	})
}

// summariseRun follows the state of a node's latest run.
func (s *Store) summariseRun(ctx context.Context, r run.Run) error {
	if !r.Latest {
		return nil
	}
	if !r.FailsNode() {
		return s.doLater(ctx, "summaries", "INSERT INTO summaries (node_uuid, state) VALUES (?, ?) ON CONFLICT (node_uuid) DO UPDATE SET state = excluded.state", r.NodeUUID, r.State)
	}
	return s.changeSummaryBy(ctx, r, func(row *summary.Row) error {
		row.State = r.State
		_, err := s.editFindings(ctx, row, nil, func(j *Judged) error {
			j.Record = j.Record.AfterError(r)
			return nil
		})
		return err
	})
}

// summariseResult keeps what a run found.
func (s *Store) summariseResult(ctx context.Context, r run.Run, result Result) error {
	wasBooted := r.Source() == run.FromBMC && result.Hardware != nil && result.Hardware.Ramdisk != nil
	err := s.changeSummaryBy(ctx, r, func(row *summary.Row) error {
		if r.Processed {
			*row = result.Machine.Describe(*row, wasBooted)
			row.ReportedAt = max(row.ReportedAt, r.ReportedAt)
		}
		_, err := s.editFindings(ctx, row, result.Hardware, func(j *Judged) error {
			j.Record = result.RecordAfter(j.Record, r)
			if result.Hardware != nil {
				j.RunID = r.ID
				j.Asked = result.Asked
			}
			return nil
		})
		return err
	})
	if err != nil || !r.Processed {
		return err
	}
	return s.saveIdentifiers(ctx, r, result.Machine)
}
