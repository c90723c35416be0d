package store

import (
	"context"
	"errors"

	"muster/internal/platform/fault"
	"muster/internal/run"
)

var selectRuns = selectFrom("runs", run.Run{})

// Run finds a run by its ID.
func (s *Store) Run(ctx context.Context, id string) (r run.Run, err error) {
	err = s.get(ctx, &r, selectRuns+" WHERE id = ?", id)
	return r, missing(err, "run %.255s was not found", id)
}

// LatestRun returns the run that a node's status shows.
func (s *Store) LatestRun(ctx context.Context, nodeUUID string) (r run.Run, err error) {
	err = s.get(ctx, &r, selectRuns+" WHERE node_uuid = ? AND latest", nodeUUID)
	return r, missing(err, "node %s has never been inspected", nodeUUID)
}

// RunsOf returns a node's runs, newest first.
func (s *Store) RunsOf(ctx context.Context, nodeUUID string) (runs []run.Run, err error) {
	err = s.list(ctx, &runs, selectRuns+" WHERE node_uuid = ? ORDER BY started_at DESC", nodeUUID)
	return runs, err
}

// LatestRuns returns one page of statuses, newest first. The marker is a node's UUID.
func (s *Store) LatestRuns(ctx context.Context, states []run.State, marker string, limit int) (runs []run.Run, err error) {
	var w where
	w.and("latest")
	if len(states) > 0 {
		w.and("state IN "+placeholders(len(states)), asArgs(states)...)
	}
	if marker != "" {
		last, err := s.LatestRun(ctx, marker)
		if err != nil {
			return nil, err
		}
		w.and("(started_at, node_uuid) < (?, ?)", last.StartedAt, marker)
	}
	err = s.list(ctx, &runs, selectRuns+w.String()+" ORDER BY started_at DESC, node_uuid DESC LIMIT ?", append(w.args, limit)...)
	return runs, err
}

// OpenRuns returns every run that has not finished.
func (s *Store) OpenRuns(ctx context.Context) (runs []run.Run, err error) {
	err = s.list(ctx, &runs, selectRuns+" WHERE finished_at = 0")
	return runs, err
}

// CountOpenRuns counts a node's unfinished runs that began before a time. There can
// be several, while a replaced run settles.
func (s *Store) CountOpenRuns(ctx context.Context, nodeUUID string, before run.Time) (count int, err error) {
	err = s.get(ctx, &count, "SELECT COUNT(*) FROM runs WHERE node_uuid = ? AND started_at < ? AND finished_at = 0", nodeUUID, before)
	return count, err
}

// CountByState counts nodes by the state of their latest run.
func (s *Store) CountByState(ctx context.Context) (map[run.State]int, error) {
	var rows []struct {
		State run.State
		Count int
	}
	err := s.list(ctx, &rows, "SELECT state, COUNT(*) AS count FROM runs WHERE latest GROUP BY state")
	counts := make(map[run.State]int, len(rows))
	for _, row := range rows {
		counts[row.State] = row.Count
	}
	return counts, err
}

// RunWithReport finds the latest run of any node that holds this very report. Of several it takes the newest.
func (s *Store) RunWithReport(ctx context.Context, digest string) (r run.Run, err error) {
	err = s.get(ctx, &r, selectRuns+" WHERE report_digest = ? AND latest ORDER BY started_at DESC LIMIT 1", digest)
	return r, err
}

// CountRunsSince counts the runs that a node has begun since a time.
func (s *Store) CountRunsSince(ctx context.Context, nodeUUID string, since run.Time) (count int, err error) {
	err = s.get(ctx, &count, "SELECT COUNT(*) FROM runs WHERE node_uuid = ? AND started_at >= ?", nodeUUID, since)
	return count, err
}

// UndeliveredRuns returns the last change of each run that Temporal has not been told of, oldest run first.
func (s *Store) UndeliveredRuns(ctx context.Context) (changes []run.Change, err error) {
	err = s.list(ctx, &changes, "SELECT id, news FROM runs WHERE finished_at = 0 AND news > delivered ORDER BY started_at")
	return changes, err
}

// MarkDelivered records that Temporal has been told of this version of a run.
func (s *Store) MarkDelivered(ctx context.Context, r run.Run) error {
	return s.do(ctx, "UPDATE runs SET delivered = ? WHERE id = ? AND delivered < ?", r.Version, r.ID, r.Version)
}

// InspectedNodes returns the UUID of every node whose latest run finished before a time.
func (s *Store) InspectedNodes(ctx context.Context, before run.Time) (uuids []string, err error) {
	err = s.list(ctx, &uuids, "SELECT node_uuid FROM runs WHERE latest AND finished_at <> 0 AND finished_at < ?", before)
	return uuids, err
}

// Forget removes a node's runs, reports and summary. It refuses while a run is open.
func (s *Store) Forget(ctx context.Context, nodeUUID string) error {
	return s.Atomically(ctx, func(tx *Store) error {
		latest, err := tx.LatestRun(ctx, nodeUUID)
		if err != nil && !errors.Is(err, fault.NotFound) {
			return err
		}
		if latest.Exists() {
			tx.notes.addNode(nodeUUID, latest.NodeName, "inspections and reports removed")
		}
		if err := tx.do(ctx, "DELETE FROM runs WHERE node_uuid = ? AND finished_at <> 0", nodeUUID); err != nil {
			return err
		}
		var open int
		if err := tx.get(ctx, &open, "SELECT COUNT(*) FROM runs WHERE node_uuid = ?", nodeUUID); err != nil {
			return err
		}
		if open > 0 {
			return fault.Locked.Errorf("node %s has an inspection that has yet to end; try again when it has", nodeUUID)
		}
		if err := tx.dropSummary(ctx, nodeUUID); err != nil {
			return err
		}
		if err := tx.do(ctx, "DELETE FROM followed_inspections WHERE node_uuid = ?", nodeUUID); err != nil {
			return err
		}
		return tx.do(ctx, "DELETE FROM reports WHERE node_uuid = ?", nodeUUID)
	})
}

// LatestRunsOf returns the latest run of each of these nodes that has one.
func (s *Store) LatestRunsOf(ctx context.Context, nodeUUIDs []string) (map[string]run.Run, error) {
	byNode := map[string]run.Run{}
	runs, err := listIn[run.Run](ctx, s, selectRuns+" WHERE latest AND node_uuid IN ", nodeUUIDs)
	for _, r := range runs {
		byNode[r.NodeUUID] = r
	}
	return byNode, err
}
