package store

import (
	"context"

	"muster/internal/run"
)

// AddReport stores the report that a run has been given.
func (s *Store) AddReport(ctx context.Context, r run.Run, report run.Report) error {
	return s.doLater(ctx, "reports", "INSERT INTO reports (id, node_uuid, size, body, logs) VALUES (?, ?, ?, ?, ?)",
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

// fromBMC is SQL that is true of a run whose report was read from a BMC.
const fromBMC = "(report_id LIKE '" + run.BMCReportPrefix + "%')"

// LastReported returns the node's newest run that has a report from a source.
func (s *Store) LastReported(ctx context.Context, nodeUUID string, source run.Source) (run.Run, error) {
	r, err := s.lastRun(ctx, nodeUUID, source, "report_id <> ''")
	return r, missing(err, "no report%s is stored for node %s", fromSource(source), nodeUUID)
}

// LastProcessed is LastReported among the runs whose hooks passed, whatever the policies said.
func (s *Store) LastProcessed(ctx context.Context, nodeUUID string, source run.Source) (run.Run, error) {
	r, err := s.lastRun(ctx, nodeUUID, source, "processed")
	return r, missing(err, "no inspection data%s is stored for node %s", fromSource(source), nodeUUID)
}

// LastAccepted is LastReported among the accepted runs whose report was received before a time.
func (s *Store) LastAccepted(ctx context.Context, nodeUUID string, source run.Source, before run.Time) (run.Run, error) {
	r, err := s.lastRun(ctx, nodeUUID, source, "accepted AND reported_at < ?", before)
	return r, missing(err, "node %s has no accepted inventory%s", nodeUUID, fromSource(source))
}

// ProcessedNodes returns the UUIDs of the nodes for which LastProcessed finds a run.
func (s *Store) ProcessedNodes(ctx context.Context, source run.Source) (uuids []string, err error) {
	w := runsFrom(source)
	w.and("processed")
	err = s.forFleet().list(ctx, &uuids, "SELECT DISTINCT node_uuid FROM runs"+w.String(), w.args...)
	return uuids, err
}

func runsFrom(source run.Source) (w where) {
	if source != run.BestSource {
		w.and(fromBMC+" = ?", source == run.FromBMC)
	}
	return w
}

func (s *Store) lastRun(ctx context.Context, nodeUUID string, source run.Source, condition string, args ...any) (r run.Run, err error) {
	w := runsFrom(source)
	w.and("node_uuid = ?", nodeUUID)
	w.and(condition, args...)
	// False sorts first, which prefers the ramdisk.
	err = s.get(ctx, &r, selectRuns+w.String()+" ORDER BY "+fromBMC+", started_at DESC LIMIT 1", w.args...)
	return r, err
}

func fromSource(source run.Source) string {
	if source == run.BestSource {
		return ""
	}
	return " with the source " + string(source)
}
