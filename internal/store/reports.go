package store

import (
	"context"

	"muster/internal/run"
)

// AddReport stores the report that a run has been given.
func (s *Store) AddReport(ctx context.Context, r run.Run, report run.Report) error {
	return s.do(ctx, "INSERT INTO reports (id, node_uuid, size, body, logs) VALUES (?, ?, ?, ?, ?)",
		r.ReportID, r.NodeUUID, len(report.Body), report.Body, report.Logs)
}

// ReportBody returns a report as it was received, without its logs.
func (s *Store) ReportBody(ctx context.Context, reportID string) (body []byte, err error) {
	err = s.get(ctx, &body, "SELECT body FROM reports WHERE id = ?", reportID)
	return body, missing(err, "the report is no longer stored")
}

// ReportSize returns the length of ReportBody.
func (s *Store) ReportSize(ctx context.Context, reportID string) (size int64, err error) {
	err = s.get(ctx, &size, "SELECT size FROM reports WHERE id = ?", reportID)
	return size, missing(err, "the report is no longer stored")
}

// RamdiskLogs returns the tar.gz that came with a report.
func (s *Store) RamdiskLogs(ctx context.Context, reportID string) (logs []byte, err error) {
	err = s.get(ctx, &logs, "SELECT logs FROM reports WHERE id = ? AND LENGTH(logs) > 0", reportID)
	return logs, missing(err, "the ramdisk sent no logs; add logs to ipa-inspection-collectors")
}

// LastReported returns the node's newest run that has a report.
func (s *Store) LastReported(ctx context.Context, nodeUUID string) (run.Run, error) {
	r, err := s.lastRun(ctx, nodeUUID, "report_id <> ''")
	return r, missing(err, "no report is stored for node %s", nodeUUID)
}

// LastProcessed returns the node's newest run whose hooks passed, whatever the policies said.
func (s *Store) LastProcessed(ctx context.Context, nodeUUID string) (run.Run, error) {
	r, err := s.lastRun(ctx, nodeUUID, "processed")
	return r, missing(err, "no inspection data is stored for node %s", nodeUUID)
}

// LastAccepted returns the newest accepted run of a report received before a time.
func (s *Store) LastAccepted(ctx context.Context, nodeUUID string, before run.Time) (run.Run, error) {
	r, err := s.lastRun(ctx, nodeUUID, "accepted AND reported_at < ?", before)
	return r, missing(err, "node %s has no accepted inventory", nodeUUID)
}

func (s *Store) lastRun(ctx context.Context, nodeUUID, condition string, args ...any) (r run.Run, err error) {
	err = s.get(ctx, &r, selectRuns+" WHERE node_uuid = ? AND "+condition+" ORDER BY started_at DESC LIMIT 1", append([]any{nodeUUID}, args...)...)
	return r, err
}

// CurrentRuns returns one page of each node's last accepted run, in the order of node UUIDs.
func (s *Store) CurrentRuns(ctx context.Context, afterNode string, limit int) (runs []run.Run, err error) {
	err = s.list(ctx, &runs, selectRuns+" WHERE current_data AND node_uuid > ? ORDER BY node_uuid LIMIT ?", afterNode, limit)
	return runs, err
}
