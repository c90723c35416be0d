package store

import (
	"context"

	"github.com/google/uuid"
)

// Report is what a ramdisk sent.
type Report struct {
	Digest string
	Body   []byte // as received, without the logs
	Logs   []byte // a tar.gz, or nil
}

// AddReport stores a report and enters it in run, which the caller then saves.
func (s *Store) AddReport(ctx context.Context, run *Run, report Report) error {
	run.Outcome, run.ReportID, run.ReportDigest, run.ReportedAt = Reported, uuid.NewString(), report.Digest, Now()
	return s.do(ctx, "INSERT INTO reports VALUES (?, ?, ?, ?, ?)", run.ReportID, run.NodeUUID, len(report.Body), report.Body, report.Logs)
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
func (s *Store) LastReported(ctx context.Context, nodeUUID string) (Run, error) {
	run, err := s.lastRun(ctx, nodeUUID, "report_id <> ''")
	return run, missing(err, "no report is stored for node %s", nodeUUID)
}

// LastProcessed returns the node's newest run whose hooks passed, whatever the policies said.
func (s *Store) LastProcessed(ctx context.Context, nodeUUID string) (Run, error) {
	run, err := s.lastRun(ctx, nodeUUID, "processed")
	return run, missing(err, "no inspection data is stored for node %s", nodeUUID)
}

// LastApplied returns the node's newest run whose plan reached the registry.
func (s *Store) LastApplied(ctx context.Context, nodeUUID string) (Run, error) {
	run, err := s.lastRun(ctx, nodeUUID, "applied")
	return run, missing(err, "no inspection has changed node %s", nodeUUID)
}

// LastAccepted returns the newest accepted run of a report received before a time.
func (s *Store) LastAccepted(ctx context.Context, nodeUUID string, before Time) (Run, error) {
	run, err := s.lastRun(ctx, nodeUUID, "accepted AND reported_at < ?", before)
	return run, missing(err, "node %s has no accepted inventory", nodeUUID)
}

func (s *Store) lastRun(ctx context.Context, nodeUUID, condition string, args ...any) (run Run, err error) {
	err = s.get(ctx, &run, "SELECT * FROM runs WHERE node_uuid = ? AND "+condition+" ORDER BY started_at DESC LIMIT 1", append([]any{nodeUUID}, args...)...)
	return run, err
}

// CurrentRuns returns one page of each node's last accepted run, in the order of node UUIDs.
func (s *Store) CurrentRuns(ctx context.Context, afterNode string, limit int) (runs []Run, err error) {
	err = s.list(ctx, &runs, "SELECT * FROM runs WHERE current_data AND node_uuid > ? ORDER BY node_uuid LIMIT ?", afterNode, limit)
	return runs, err
}
