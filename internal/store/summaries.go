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

var selectSummaries = selectFrom("summaries", summary.Row{})

// Summaries returns every row, with its UUID, its name and these columns. With onlyLocal
// it leaves out the rows that have no node in our database.
func (s *Store) Summaries(ctx context.Context, columns []string, onlyLocal bool) (rows []summary.Row, err error) {
	query := "SELECT " + strings.Join(append([]string{"node_uuid", "name"}, columns...), ", ") + " FROM summaries"
	if onlyLocal {
		query += " WHERE provision_state <> ''"
	}
	err = s.list(ctx, &rows, query)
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

// changeSummary edits a node's row, which it adds if there is none.
func (s *Store) changeSummary(ctx context.Context, uuid string, edit func(*summary.Row)) error {
	return s.Atomically(ctx, func(tx *Store) error {
		before := summary.New(uuid)
		err := tx.get(ctx, &before, selectSummaries+" WHERE node_uuid = ?"+tx.forUpdate(), uuid)
		isNew := errors.Is(err, fault.NotFound)
		if err != nil && !isNew {
			return err
		}
		after := before
		edit(&after)
		if isNew {
			return tx.insertOrRace(ctx, "summaries", after)
		}
		return tx.update(ctx, "summaries", before, after)
	})
}

// changeSummaryBy is changeSummary for a run's transaction, which may change the verdict.
func (s *Store) changeSummaryBy(ctx context.Context, r run.Run, edit func(*summary.Row)) error {
	var change run.NoticeVerdict
	err := s.changeSummary(ctx, r.NodeUUID, func(row *summary.Row) {
		change.From = string(row.Verdict)
		edit(row)
		change.To = string(row.Verdict)
	})
	if err != nil || change.From == change.To {
		return err
	}
	data := r.NoticeData()
	data.Verdict = &change
	return s.notify(ctx, run.VerdictChanged, data)
}

func (s *Store) summariseNode(ctx context.Context, n node.Node) error {
	return s.changeSummary(ctx, n.UUID, func(row *summary.Row) { *row = row.With(n) })
}

// summariseRun follows the state of a node's latest run.
func (s *Store) summariseRun(ctx context.Context, r run.Run) error {
	if !r.Latest {
		return nil
	}
	if !r.FailsNode() {
		return s.do(ctx, "INSERT INTO summaries (node_uuid, state) VALUES (?, ?) ON CONFLICT (node_uuid) DO UPDATE SET state = excluded.state", r.NodeUUID, r.State)
	}
	return s.changeSummaryBy(ctx, r, func(row *summary.Row) {
		row.State = r.State
		row.Verdict = summary.Fail
	})
}

// summariseResult keeps what a run found. The ramdisk's model and serial win over the BMC's.
func (s *Store) summariseResult(ctx context.Context, r run.Run, result Result) error {
	overwrite := true
	if r.Source() == run.FromBMC {
		newest, err := s.LastProcessed(ctx, r.NodeUUID, run.BestSource)
		if err != nil && !errors.Is(err, fault.NotFound) {
			return err
		}
		overwrite = err != nil || newest.Source() == run.FromBMC
	}
	keep := func(field *string, found string) {
		if found != "" && (overwrite || *field == "") {
			*field = found
		}
	}
	err := s.changeSummaryBy(ctx, r, func(row *summary.Row) {
		if result.Verdict != "" {
			row.Verdict = result.Verdict
		}
		if r.Processed {
			keep(&row.Maker, result.Machine.Maker)
			keep(&row.Model, result.Machine.Model)
			keep(&row.Serial, result.Machine.Serial)
			row.ReportedAt = max(row.ReportedAt, r.ReportedAt)
		}
	})
	if err != nil || !r.Processed {
		return err
	}
	return s.saveIdentifiers(ctx, r, result.Machine)
}
